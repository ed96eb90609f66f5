/* Kernels, memory, tallies and matrices from C, against exact results. */
#include "check.h"

#define DOUBLES(values) deuteron_host_array(values, DEUTERON_FLOAT64, sizeof values / sizeof(double))
#define INTS(values) deuteron_host_array(values, DEUTERON_INT32, sizeof values / sizeof(int32_t))

static deuteron_device device;

static const char* const SOURCE =
    "struct Line { double slope; int offset; };\n"
    "__device__ int calls;\n"
    "__global__ void axpy(float a, const double* x, double* y, unsigned short n) {\n"
    "  if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x];\n"
    "  if (threadIdx.x == 0) calls++;\n"
    "}\n"
    "__global__ void shaped(Array<double, 2> a, Line line, const int* missing, double2 pair) {\n"
    "  for (long i = a.lower(0); i <= a.upper(0); i++)\n"
    "    for (long j = a.lower(1); j <= a.upper(1); j++) a(i, j) = line.slope * i + j + line.offset + !missing + pair.y;\n"
    "}\n"
    "#ifdef NEVER\n__global__ void absent() {}\n#endif\n"
    "template <int N> __global__ void count(int* out) { *out = N * calls + STEP + grid[1][2]; }\n";

static deuteron_kernel kernel_of(deuteron_program program, const char* name) {
  deuteron_kernel kernel;
  OK(deuteron_program_kernel(program, name, &kernel));
  return kernel;
}

static void kernels(void) {
  deuteron_program program;
  int32_t cells[2][3] = {{1, 2, 3}, {4, 5, 6}};
  const deuteron_array grid = {.data = cells, .element = DEUTERON_INT32, .rank = 2, .shape = {2, 3}};
  OK(deuteron_program_create(device, NULL, SOURCE, &program));
  OK(deuteron_program_option(program, "-DSTEP=1000"));
  OK(deuteron_program_constant(program, "grid", &grid));
  OK(deuteron_program_instantiate(program, "count<10>"));
  const deuteron_kernel axpy = kernel_of(program, "axpy"), shaped = kernel_of(program, "shaped");
  const deuteron_kernel count = kernel_of(program, "count<10>");
  deuteron_kernel late;
  FAILS(DEUTERON_BAD_INPUT, "instantiate", deuteron_program_kernel(program, "count<2>", &late));
  OK(deuteron_release(program));

  /* x on the host, and y on the device. */
  const deuteron_grid one_block = {.blocks = {1}, .threads = {32}}, one_thread = {.blocks = {1}, .threads = {1}};
  double x[] = {1, 2, 3}, y[3];
  deuteron_array buffer = DOUBLES(y), back = DOUBLES(y);
  OK(deuteron_allocate(device, &buffer));
  OK(deuteron_launch(axpy, &one_block, (deuteron_array[]){deuteron_integer(2), DOUBLES(x), buffer, deuteron_integer(3)}, 4));
  /* As a caller's own pointer, and from the second element. */
  const deuteron_array own = deuteron_device_array((double*)buffer.data + 1, DEUTERON_FLOAT64, 2);
  OK(deuteron_launch(axpy, &one_block, (deuteron_array[]){deuteron_real(0.5), DOUBLES(x), own, deuteron_integer(2)}, 4));
  OK(deuteron_copy(device, &buffer, &back));
  CHECK(y[0] == 2 && y[1] == 4.5 && y[2] == 7);
  OK(deuteron_release(buffer.owner));

  /* One array twice. */
  OK(deuteron_launch(axpy, &one_block, (deuteron_array[]){deuteron_real(1), DOUBLES(x), DOUBLES(x), deuteron_integer(3)}, 4));
  CHECK(x[0] == 2 && x[2] == 6);

  int32_t counted[] = {0};
  OK(deuteron_launch(count, &one_thread, (deuteron_array[]){INTS(counted)}, 1));
  CHECK(counted[0] == 30 + 1000 + 6);

  /* Every other column of a 2 x 4 array, with indices from (-1, 5). */
  double table[2][4] = {{9, 9, 9, 9}, {9, 9, 9, 9}}, pair[] = {0, 0.25};
  const struct { double slope; int offset; } line = {100, 1000};
  const deuteron_array part = {.data = table, .element = DEUTERON_FLOAT64, .rank = 2, .shape = {2, 2}, .strides = {4, 2}, .lower = {-1, 5}};
  const deuteron_array arguments[] = {part, deuteron_bytes(&line, sizeof line), deuteron_device_array(NULL, DEUTERON_INT32, 0), DOUBLES(pair)};
  OK(deuteron_launch(shaped, &one_thread, arguments, 4));
  CHECK(table[0][0] == 906.25 && table[0][2] == 907.25 && table[1][2] == 1007.25 && table[0][1] == 9 && table[1][3] == 9);

  OK(deuteron_release(axpy));
  OK(deuteron_release(shaped));
  OK(deuteron_release(count));
}

static void tallies(void) {
  const double edges[] = {0, 1, 10};
  const deuteron_axis axes[] = {{.bins = 3, .low = 0, .high = 3, .spacing = DEUTERON_PERIODIC}, {.bins = 2, .edges = edges}};
  deuteron_tally tally;
  OK(deuteron_tally_create(device, axes, 2, &(deuteron_sums){.quantum = 0.25}, &tally));

  /* Once from the host, and once from the device. */
  double x[] = {0.5, 5.5, 1.5, 1.5}, y[] = {5, 0.5, 0.5, 11}, scores[] = {1, 2, 4, 8}, values[6];
  deuteron_array coordinates[] = {DOUBLES(x), DOUBLES(y)}, weights = DOUBLES(scores), moved = weights, flat = DOUBLES(values);
  OK(deuteron_tally_fill(tally, coordinates, 2, &weights));
  OK(deuteron_allocate(device, &moved));
  OK(deuteron_copy(device, &weights, &moved));
  OK(deuteron_tally_fill(tally, coordinates, 2, &moved));
  OK(deuteron_tally_values(tally, &flat));
  CHECK(memcmp(values, (double[]){0, 2, 8, 0, 4, 0}, sizeof values) == 0);

  const deuteron_array by_columns = {.data = values, .element = DEUTERON_FLOAT64, .rank = 2, .shape = {3, 2}, .is_column_major = true};
  OK(deuteron_tally_merge(tally, tally));
  OK(deuteron_tally_values(tally, &by_columns));
  CHECK(memcmp(values, (double[]){0, 16, 8, 4, 0, 0}, sizeof values) == 0);
  deuteron_tally_totals totals;
  OK(deuteron_tally_report(tally, &totals));
  CHECK(totals.inside == 28 && totals.outside == 32 && totals.outside_entries == 4);

  scores[0] = 1e300;
  OK(deuteron_tally_fill(tally, coordinates, 2, &weights));
  CHECK(deuteron_tally_values(tally, &flat) != DEUTERON_OK);
  OK(deuteron_tally_clear(tally));
  OK(deuteron_tally_report(tally, &totals));
  CHECK(totals.inside == 0);
  OK(deuteron_release(moved.owner));
  OK(deuteron_release(tally));
}

static void matrices(void) {
  /* tridiag(-1, 4, -2) of order 5, in blocks that reach past its edge. */
  int32_t offsets[] = {0, 2, 5, 8, 11, 13}, columns[] = {0, 1, 0, 1, 2, 1, 2, 3, 2, 3, 4, 3, 4};
  double entries[] = {4, -2, -1, 4, -2, -1, 4, -2, -1, 4, -2, -1, 4};
  const deuteron_array csr[] = {INTS(offsets), INTS(columns), DOUBLES(entries)};
  deuteron_matrix a, square, transposed, sum;
  OK(deuteron_matrix_from_rows(device, &(deuteron_matrix_layout){.shape = {5, 5}, .block_shape = {2, 2}}, csr, csr + 1, csr + 2, &a));
  deuteron_matrix_facts facts;
  OK(deuteron_matrix_describe(a, &facts));
  CHECK(facts.block_count == 7 && facts.shape[1] == 5 && facts.element == DEUTERON_FLOAT64);

  double x[] = {1, 2, 3, 4, 5}, y[5], z[5];
  const deuteron_array in = DOUBLES(x), out = DOUBLES(y), other = DOUBLES(z), two = deuteron_real(2), minus = deuteron_integer(-1);
  OK(deuteron_matrix_apply(a, DEUTERON_PLAIN, NULL, &in, NULL, &out));
  CHECK(memcmp(y, (double[]){0, 1, 2, 3, 16}, sizeof y) == 0);

  deuteron_solve_report report;
  OK(deuteron_matrix_solve(a, &out, &other, NULL, &report));
  for (int i = 0; i < 5; i++) CHECK((z[i] - x[i]) * (z[i] - x[i]) < 1e-14);
  const deuteron_solve_options hurried = {.preconditioner = "none", .max_iterations = 1};
  FAILS(DEUTERON_NOT_CONVERGED, "did not converge", deuteron_matrix_solve(a, &out, &other, &hurried, &report));

  OK(deuteron_matrix_apply(a, DEUTERON_TRANSPOSED, &two, &in, &minus, &out));
  CHECK(memcmp(y, (double[]){4, 5, 6, 7, 8}, sizeof y) == 0);

  /* (A A - 2 transpose(A)) x */
  const deuteron_array minus_two = deuteron_real(-2);
  OK(deuteron_matrix_product(a, a, &square));
  OK(deuteron_matrix_transpose(a, DEUTERON_TRANSPOSED, &transposed));
  OK(deuteron_matrix_add(NULL, square, &minus_two, transposed, &sum));
  OK(deuteron_matrix_apply(sum, DEUTERON_PLAIN, NULL, &in, NULL, &out));
  CHECK(memcmp(y, (double[]){-6, -6, -7, -32, 37}, sizeof y) == 0);

  /* Two vectors, interleaved. */
  double pairs[5][2] = {{1, 0}, {2, 0}, {3, 1}, {4, 0}, {5, 0}}, products[5][2];
  const deuteron_array many = {.data = pairs, .element = DEUTERON_FLOAT64, .rank = 2, .shape = {5, 2}};
  const deuteron_array results = {.data = products, .element = DEUTERON_FLOAT64, .rank = 2, .shape = {5, 2}};
  OK(deuteron_matrix_apply(a, DEUTERON_PLAIN, NULL, &many, NULL, &results));
  CHECK(products[4][0] == 16 && products[1][1] == -2 && products[2][1] == 4 && products[3][1] == -1);

  FILE* file = fopen("c_runtime.mtx", "a+");
  CHECK(file && fclose(file) == 0);
  deuteron_matrix none;
  FAILS(DEUTERON_BAD_INPUT, "c_runtime.mtx", deuteron_matrix_read(device, "c_runtime.mtx", DEUTERON_FLOAT64, 0, 0, &none));
  const deuteron_matrix all[] = {a, square, transposed, sum};
  for (int i = 0; i < 4; i++) OK(deuteron_release(all[i]));
}

int main(int argc, char** argv) {
  OK(deuteron_set_threads(2));
  OK(deuteron_device_open(argc > 1 ? argv[1] : NULL, &device));
  kernels();
  tallies();
  matrices();
  OK(deuteron_device_synchronize(device));
  OK(deuteron_release(device));
  return finish();
}
