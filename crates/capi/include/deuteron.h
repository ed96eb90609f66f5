/* Deuteron for C: nuclear and fusion computing for GPUs and CPUs. docs/c.md is the guide.
 *
 * A function that can fail returns a status, and `deuteron_message` then gives the cause. One that makes an object sets
 * its last argument to a handle, for `deuteron_release`. Start a struct from `{0}`, which means the defaults.
 *
 * This file is generated from the library's source. */

#ifndef DEUTERON_H
#define DEUTERON_H

#include <stdbool.h>
#include <stdint.h>

// deuteron_scorer.h defines it.
struct deuteron_scorer;

// The most axes of an array.
#define DEUTERON_MAX_RANK 7

// `int8_t`
#define DEUTERON_INT8 1

// `int16_t`
#define DEUTERON_INT16 2

// `int32_t`
#define DEUTERON_INT32 3

// `int64_t`
#define DEUTERON_INT64 4

// `uint8_t`
#define DEUTERON_UINT8 5

// `uint16_t`
#define DEUTERON_UINT16 6

// `uint32_t`
#define DEUTERON_UINT32 7

// `uint64_t`
#define DEUTERON_UINT64 8

// `float`
#define DEUTERON_FLOAT32 9

// `double`
#define DEUTERON_FLOAT64 10

// Two of `float`
#define DEUTERON_COMPLEX64 11

// Two of `double`
#define DEUTERON_COMPLEX128 12

// `bool`
#define DEUTERON_BOOL 13

// Any other type, of `struct_bytes`
#define DEUTERON_STRUCT 14

// `const char*`, in a result's columns
#define DEUTERON_STRING 15

// In main memory. A GPU works on a copy, and the call waits for it.
#define DEUTERON_ON_HOST 0

// In the device's memory. Nothing is copied, and the call only queues its work.
#define DEUTERON_ON_DEVICE 1

// A value that lies in `value`.
#define DEUTERON_IN_PLACE 2

// A
#define DEUTERON_PLAIN 0

// The transpose of A
#define DEUTERON_TRANSPOSED 1

// The conjugate of the transpose of A
#define DEUTERON_ADJOINT 2

// A solve had no preconditioner
#define DEUTERON_NO_PRECONDITIONER 0

// It had block-Jacobi
#define DEUTERON_BLOCK_JACOBI 1

// It had ILU or incomplete Cholesky
#define DEUTERON_ILU 2

// It had the caller's
#define DEUTERON_OWN_PRECONDITIONER 3

// Success.
#define DEUTERON_OK 0

// An argument or a file's content is wrong.
#define DEUTERON_BAD_INPUT 1

// A handle is null, was released, or is of another kind.
#define DEUTERON_BAD_HANDLE 2

// An index is out of range.
#define DEUTERON_BAD_INDEX 3

// It does not fit in memory, or passes a limit.
#define DEUTERON_TOO_LARGE 4

// A device or a compiler is missing.
#define DEUTERON_UNAVAILABLE 5

// A file cannot be read or written.
#define DEUTERON_FILE_ERROR 6

// The progress function asked to stop.
#define DEUTERON_STOPPED 7

// A solver did not converge. Its result is set, but is not final.
#define DEUTERON_NOT_CONVERGED 8

// Anything else, such as a failure of the device or of another rank.
#define DEUTERON_FAILED 9

// Bins of equal width.
#define DEUTERON_UNIFORM 0

// The same, but values wrap.
#define DEUTERON_PERIODIC 1

// Bins of equal ratio.
#define DEUTERON_LOGARITHMIC 2

// For `deuteron_atomic_update`: add a whole number.
#define DEUTERON_ADD 0

// Add the `double` that has these bits.
#define DEUTERON_ADD_REAL 1

// Set these bits.
#define DEUTERON_SET_BITS 2

// Names an object, and 0 names none. Any thread may use it. An object keeps alive those that it needs, so they may be
// released in any order.
typedef uint64_t deuteron_handle;

// An array, or with rank 0 a value. Fields that are 0 mean what C does: row-major, without gaps, counted from 0.
typedef struct deuteron_array {
  // The first element.
  void *data;
  // Its type, such as `DEUTERON_FLOAT64`.
  int32_t element;
  // For `DEUTERON_STRUCT`.
  int32_t struct_bytes;
  // Such as `DEUTERON_ON_DEVICE`.
  int32_t place;
  // The number of axes.
  int32_t rank;
  // Whether the first index runs fastest, if no strides are given.
  bool is_column_major;
  // Whether a call that would write to it is refused.
  bool is_read_only;
  // The extent of each axis.
  int64_t shape[DEUTERON_MAX_RANK];
  // The elements from one index to the next; all 0 if there are no gaps.
  int64_t strides[DEUTERON_MAX_RANK];
  // The first index of each axis, as a kernel counts.
  int64_t lower[DEUTERON_MAX_RANK];
  // The buffer, pack or columns that hold the memory; 0 if it is the caller's.
  deuteron_handle owner;
  // The bytes of a value that is `DEUTERON_IN_PLACE`.
  int64_t value[2];
} deuteron_array;

// 0 for success. After any other, `deuteron_message` gives the cause.
typedef int32_t deuteron_status;

// A GPU or the CPU, with a stream.
typedef deuteron_handle deuteron_device;

// Named arrays in main memory, with the names that the command's JSON and Python have.
typedef deuteron_handle deuteron_columns;

// A text that ends in a zero.
typedef const char *deuteron_text;

// What a device is. The texts live while its handle does.
typedef struct deuteron_device_facts {
  // Such as "cuda:0" or "cpu".
  deuteron_text name;
  // As its maker calls it.
  deuteron_text model;
  // Whether it is a real GPU.
  bool is_gpu;
  // Its memory.
  int64_t total_bytes;
} deuteron_device_facts;

// A compiled kernel.
typedef deuteron_handle deuteron_kernel;

// What CUDA has between `<<<` and `>>>`. A 0 for y or z counts as 1.
typedef struct deuteron_grid {
  // Along x, y and z.
  int64_t blocks[3];
  // Of a block, along x, y and z.
  int64_t threads[3];
  // For `extern __shared__`.
  int64_t shared_bytes;
} deuteron_grid;

// A sparse matrix of dense blocks of one shape, on one device.
typedef deuteron_handle deuteron_matrix;

// What a matrix is.
typedef struct deuteron_matrix_facts {
  // Its rows and columns of numbers.
  int64_t shape[2];
  // Those of a block.
  int64_t block_shape[2];
  // How many blocks it stores.
  int64_t block_count;
  // The type of its numbers.
  int32_t element;
} deuteron_matrix_facts;

// The size of a matrix, and how the arrays that make it count.
typedef struct deuteron_matrix_layout {
  // Its rows and columns of numbers. Blocks need not divide them.
  int64_t shape[2];
  // Those of a block, up to 32 each. With 0 and 0, entries that are numbers get the shape that suits them best.
  int64_t block_shape[2];
  // 0 as in C, or 1 as in Fortran.
  int64_t first_index;
} deuteron_matrix_layout;

// How to factor. All zero is ILU(0).
typedef struct deuteron_factor_options {
  // The level of fill.
  int64_t fill;
  // "natural" or "coloured". By default it is coloured only for a large matrix on a GPU.
  deuteron_text ordering;
  // Incomplete Cholesky, for a Hermitian definite matrix.
  bool is_cholesky;
} deuteron_factor_options;

// The ILU or incomplete Cholesky factors of a matrix, on its device.
typedef deuteron_handle deuteron_factors;

// What factors are, and what was done about pivots that failed.
typedef struct deuteron_factor_report {
  // The level of fill.
  int64_t fill;
  // How many blocks they store.
  int64_t block_count;
  // How many sets of block rows are solved one after another.
  int64_t wavefronts;
  // Rows that a solve exchanged, to bring large entries to the diagonal.
  int64_t exchanged_rows;
  // Block rows that ILU moved to the end, since their pivots were zero.
  int64_t deferred_rows;
  // Block rows in which a zero pivot was replaced.
  int64_t replaced_pivots;
  // Cholesky factored A + shift diag(A).
  double shift;
  // Whether they are incomplete Cholesky, and not ILU.
  bool is_cholesky;
  // Whether the rows are ordered by colours.
  bool is_coloured;
} deuteron_factor_report;

// Sets y to a fixed linear approximation of the inverse of A times x. Both are in main memory on any device, and hold
// `count` numbers of the matrix's type. It runs on the thread that solves, and anything but 0 ends the solve.
typedef int32_t (*deuteron_preconditioner)(const void *x, void *y, int64_t count, void *context);

// How to solve A x = b. Whatever is 0 or null has the default of `deuteron sparse solve`.
typedef struct deuteron_solve_options {
  // "cg", "bicgstab" or "gmres".
  deuteron_text method;
  // "auto", "ilu", "block-jacobi" or "none".
  deuteron_text preconditioner;
  // The bound on the relative error of x.
  double tolerance;
  // When to give up.
  int64_t max_iterations;
  // The steps of GMRES between restarts.
  int64_t restart;
  // Whether x holds a first guess. Otherwise it is not read.
  bool starts_from_x;
  // Whether `fill` is given. Otherwise it is chosen.
  bool has_fill;
  // Asks for ILU or incomplete Cholesky with this level of fill.
  int64_t fill;
  // That of such factors: "natural" or "coloured".
  deuteron_text ordering;
  // Your own preconditioner: factors, or a matrix that approximates the inverse.
  deuteron_handle inverse;
  // Or a function.
  deuteron_preconditioner precondition;
  // Passed to it.
  void *context;
} deuteron_solve_options;

// How a solve went.
typedef struct deuteron_solve_report {
  // Its steps.
  int64_t iterations;
  // An estimate of the relative error of x; NaN unless it converged.
  double relative_error;
  // The relative residual.
  double residual;
  // That of its last step, such as `DEUTERON_ILU`.
  int32_t preconditioner;
  // Those factors, or else all zero.
  struct deuteron_factor_report factors;
} deuteron_solve_report;

// How to solve a least-squares problem. Whatever is 0 has the default of `deuteron sparse least-squares`.
typedef struct deuteron_least_squares_options {
  // Adds its square times that of the norm of x to what is minimised.
  double damping;
  // The bound on the relative error of x.
  double tolerance;
  // When to give up.
  int64_t max_iterations;
} deuteron_least_squares_options;

// One column of markers, named as in a file of markers.
typedef struct deuteron_marker_column {
  // Such as "R_m" or "energy_eV".
  deuteron_text name;
  // Of `double`, in main memory.
  struct deuteron_array values;
} deuteron_marker_column;

// What to follow. With neither a file nor a text it is the built-in case.
typedef struct deuteron_orbit_case {
  // A TOML file.
  deuteron_text path;
  // Or its text.
  deuteron_text text;
  // Null, or the markers in place of the case's.
  const struct deuteron_marker_column *markers;
  // How many columns they have.
  int64_t marker_column_count;
} deuteron_orbit_case;

// Processes that share a problem. All make the same calls with it, in the same order.
typedef deuteron_handle deuteron_ranks;

// Gets a line of progress, on the thread that started the work. Anything but 0 stops the work.
typedef int32_t (*deuteron_progress)(const char *line, void *context);

// Where a long run works, and its files. Whatever is 0 or null has the command's default.
typedef struct deuteron_run {
  // By default the best that suits the problem.
  deuteron_device device;
  // By default this process alone.
  deuteron_ranks ranks;
  // As `--out`: the file for the result, which is claimed before the work, and has a checkpoint beside it meanwhile.
  deuteron_text out;
  // As `--checkpoint`.
  deuteron_text checkpoint;
  // The seconds between checkpoints; by default 600.
  double checkpoint_interval;
  // As `--resume`: a file to go on from, or "" for the later of the run's own, if there is any.
  deuteron_text resume;
  // As `--force`: whether an earlier result or checkpoint may be replaced.
  bool force;
  // It may be null.
  deuteron_progress progress;
  // Passed to it.
  void *progress_context;
} deuteron_run;

// What an orbit run gave.
typedef deuteron_handle deuteron_outcome;

// Named arrays in one block of pinned memory and one on the device, which cross in one copy.
typedef deuteron_handle deuteron_pack;

// CUDA source with its constants, for one device.
typedef deuteron_handle deuteron_program;

// Values that kernels read as an array, and that can change without compiling again.
typedef deuteron_handle deuteron_table;

// A histogram that any number of threads add into, with the same bits in any order.
typedef deuteron_handle deuteron_tally;

// Bytes for or from another rank.
typedef struct deuteron_transport_message {
  // The other rank.
  int64_t rank;
  // Where they start.
  void *data;
  // How many they are.
  int64_t bytes;
} deuteron_transport_message;

// How one rank reaches the others. `deuteron_mpi.h` fills it in from a communicator.
typedef struct deuteron_transport {
  // This rank's number.
  int32_t rank;
  // How many ranks there are.
  int32_t count;
  // The lowest rank on this machine.
  int32_t machine;
  // This rank's number among those of its machine.
  int32_t local_rank;
  // Whether messages may lie in a GPU's memory.
  bool is_gpu_aware;
  // Sends and receives all at once, and waits. It returns 0 for success, and runs on the thread that called Deuteron.
  int32_t (*transfer)(void *context,
                      const struct deuteron_transport_message *sends,
                      int64_t send_count,
                      const struct deuteron_transport_message *receives,
                      int64_t receive_count);
  // Called once, when nothing uses the ranks any more. It may be null.
  void (*release)(void *context);
  // Passed to both.
  void *context;
} deuteron_transport;

// Levels of a nucleus, with their wave functions.
typedef deuteron_handle deuteron_solution;

// Bounds on the nucleons in some orbits.
typedef struct deuteron_occupation {
  // Such as "f7/2", "p:f7/2" or "1,5".
  deuteron_text orbits;
  // The fewest.
  int32_t least;
  // The most.
  int32_t most;
} deuteron_occupation;

// Another interaction in the same space.
typedef struct deuteron_addition {
  // Its file.
  deuteron_text file;
  // What multiplies it.
  double factor;
} deuteron_addition;

// The options of `deuteron shell solve`, under their names. Whatever is 0 or null has the command's default.
typedef struct deuteron_shell_options {
  // How many of the lowest levels to find.
  int64_t states;
  // Or so many of each J and parity, such as "0+:10,2+:10" or "0..7+:200".
  deuteron_text levels;
  // Such as "2" or "5/2".
  deuteron_text j;
  // The same.
  deuteron_text m;
  // "+" or "-".
  deuteron_text parity;
  // The fewest and the most oscillator quanta above the lowest.
  const int32_t *hw;
  // Further bounds.
  const struct deuteron_occupation *occupy;
  // How many they are.
  int64_t occupy_count;
  // The file of orbits for an `.int` file.
  deuteron_text space;
  // The protons and neutrons of the core, for a file that has none.
  const int32_t *core;
  // "iso", "pn", "xpn" or "upn".
  deuteron_text int_format;
  // One number, in MeV.
  const double *beta_cm;
  // One number, in MeV.
  const double *hbar_omega;
  // For protons and for neutrons.
  const double *charges;
  // The same.
  const double *gl;
  // The same.
  const double *gs;
  // The bound on each residual, in MeV.
  double tolerance;
  // When to give up.
  int64_t max_iterations;
  // A budget on the device, in bytes.
  int64_t memory;
  // The folder for vectors on disk.
  deuteron_text scratch;
  // A solution to start from.
  deuteron_solution start;
  // Whether vectors are stored as `float`.
  bool is_single_precision;
  // Whether states in which the centre of mass moves are kept.
  bool keep_spurious;
  // On a GPU, take the kernels of the cards that have no fast f64 matrix unit.
  bool portable;
  // One number: the no-core truncation, in place of `hw` and `parity`.
  const int32_t *nmax;
  // Interactions to add.
  const struct deuteron_addition *add;
  // How many they are.
  int64_t add_count;
} deuteron_shell_options;

// An axis of a tally. A bin holds its lower edge, and the last its upper edge too.
typedef struct deuteron_axis {
  // Their number.
  int64_t bins;
  // The first edge.
  double low;
  // The last edge.
  double high;
  // Such as `DEUTERON_LOGARITHMIC`.
  int32_t spacing;
  // Null, or `bins` + 1 edges in place of the three fields above.
  const double *edges;
} deuteron_axis;

// How a tally sums. Set exactly one field.
typedef struct deuteron_sums {
  // At least the magnitude of any sum. The sum of all |scores| is enough.
  double bound;
  // Or what each score is rounded to a multiple of.
  double quantum;
  // Or sums in `double`, whose last bits depend on the order.
  bool is_floating;
} deuteron_sums;

// Accounts for every entry of a tally.
typedef struct deuteron_tally_totals {
  // The sum of the scores within the axes.
  double inside;
  // The sum of the others.
  double outside;
  // The entries beyond an axis.
  int64_t outside_entries;
  // Those left out, since a coordinate or the score was NaN.
  int64_t nan_entries;
} deuteron_tally_totals;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// `count` elements in main memory.
struct deuteron_array deuteron_host_array(const void *data, int32_t element, int64_t count);

// `count` elements on the device, as from `cudaMalloc`. Null with a count of 0 is a null pointer to a kernel.
struct deuteron_array deuteron_device_array(const void *data, int32_t element, int64_t count);

// A whole number. It becomes the type that a kernel takes, if it fits.
struct deuteron_array deuteron_integer(int64_t value);

// A number for a kernel's `double` or `float`.
struct deuteron_array deuteron_real(double value);

// A struct that a kernel takes by value.
struct deuteron_array deuteron_bytes(const void *data, int32_t bytes);

// Checks that an array has this type and rank, as before it is read through a typed pointer.
deuteron_status deuteron_array_expect(const struct deuteron_array *array, int32_t element, int32_t rank);

// Allocates zeros on the device for the type and shape of `array`, and makes that describe them. Release its `owner`.
deuteron_status deuteron_allocate(deuteron_device device, struct deuteron_array *array);

// Says how many columns there are.
deuteron_status deuteron_columns_count(deuteron_columns columns, int64_t *count);

// Gives the name of a column, counted from 0. It lives while the columns do.
deuteron_status deuteron_columns_name(deuteron_columns columns, int64_t index, deuteron_text *name);

// Describes a column, of `double`, `int64_t`, `bool` or `const char*`. If `element` is not 0, it must be of that type.
// Its memory lives while the columns do. NaN stands for what is undefined.
deuteron_status deuteron_columns_get(deuteron_columns columns,
                                     deuteron_text name,
                                     int32_t element,
                                     struct deuteron_array *array);

// Copies between arrays of one type and size, in the order of memory. If either is on the host, it waits.
deuteron_status deuteron_copy(deuteron_device device,
                              const struct deuteron_array *from,
                              const struct deuteron_array *to);

// Opens "cuda", "cuda:1", "hip", "cpu" or "emulated"; or with null or "auto" the best device present. Its work goes on
// the default stream.
deuteron_status deuteron_device_open(deuteron_text name, deuteron_device *device);

// Says what a device is.
deuteron_status deuteron_device_describe(deuteron_device device, struct deuteron_device_facts *facts);

// Queues later work of this handle, and of all that was made with it, on the caller's `cudaStream_t` or `hipStream_t`.
// A change waits for the device, so open it once for each stream that is to overlap. The host ignores the stream.
deuteron_status deuteron_device_set_stream(deuteron_device device, void *stream);

// Waits for the work on its stream, and reports a failure of any of it.
deuteron_status deuteron_device_synchronize(deuteron_device device);

// Sets how many CPU threads the library has, before its first work. The default is one for each core.
deuteron_status deuteron_set_threads(int32_t threads);

// Gives up an object of any kind. Releasing 0 does nothing.
deuteron_status deuteron_release(deuteron_handle object);

// Launches a kernel, after checking the number and types of its arguments. With arrays on the device it returns at
// once. A pointer takes any array without gaps, and an `Array<T, RANK>` has its shape, strides and lower bounds.
deuteron_status deuteron_launch(deuteron_kernel kernel,
                                const struct deuteron_grid *grid,
                                const struct deuteron_array *arguments,
                                int64_t argument_count);

// Says what a matrix is.
deuteron_status deuteron_matrix_describe(deuteron_matrix matrix, struct deuteron_matrix_facts *facts);

// y = alpha op(A) x + beta y. x and y are vectors, or have a second axis for several, and have the matrix's type.
// A null alpha is 1, and a null beta 0. With arrays on the device it returns at once.
deuteron_status deuteron_matrix_apply(deuteron_matrix matrix,
                                      int32_t operation,
                                      const struct deuteron_array *alpha,
                                      const struct deuteron_array *x,
                                      const struct deuteron_array *beta,
                                      const struct deuteron_array *y);

// Makes A B. A's blocks have as many columns as B's have rows.
deuteron_status deuteron_matrix_product(deuteron_matrix a, deuteron_matrix b, deuteron_matrix *product);

// Makes alpha A + beta B, for blocks of one shape. A null factor is 1.
deuteron_status deuteron_matrix_add(const struct deuteron_array *alpha,
                                    deuteron_matrix a,
                                    const struct deuteron_array *beta,
                                    deuteron_matrix b,
                                    deuteron_matrix *sum);

// Makes op(A) as a matrix of its own.
deuteron_status deuteron_matrix_transpose(deuteron_matrix matrix, int32_t operation, deuteron_matrix *result);

// Makes the block-diagonal part of a square matrix, or if `is_inverted` the inverse of that. Its blocks have this
// order, or with 0 as many rows as the matrix's own.
deuteron_status deuteron_matrix_diagonal_blocks(deuteron_matrix matrix,
                                                int64_t order,
                                                bool is_inverted,
                                                deuteron_matrix *result);

// Makes A + lambda diag(A), for square blocks.
deuteron_status deuteron_matrix_damped(deuteron_matrix matrix, double lambda, deuteron_matrix *result);

// Writes where its blocks are, as `int64_t` counted from `first_index`: where each block row starts, with one more for
// the end, and each block's column.
deuteron_status deuteron_matrix_get_pattern(deuteron_matrix matrix,
                                            int64_t first_index,
                                            const struct deuteron_array *offsets,
                                            const struct deuteron_array *columns);

// Writes its blocks, in the order of the pattern and laid out as for `deuteron_matrix_from_coordinates`.
deuteron_status deuteron_matrix_get_values(deuteron_matrix matrix, const struct deuteron_array *values);

// Replaces its blocks, given as `deuteron_matrix_get_values` writes them.
deuteron_status deuteron_matrix_set_values(deuteron_matrix matrix, const struct deuteron_array *values);

// Makes a matrix from entries in any order; those at one place add up. The indices are integers of any type.
//
// If `values` has one number for each entry, the indices count numbers. Otherwise they count blocks, and `values` is
// (count, M, N) row-major, (M, N, count) column-major, or flat with each block row by row.
deuteron_status deuteron_matrix_from_coordinates(deuteron_device device,
                                                 const struct deuteron_matrix_layout *layout,
                                                 const struct deuteron_array *rows,
                                                 const struct deuteron_array *columns,
                                                 const struct deuteron_array *values,
                                                 deuteron_matrix *matrix);

// The same from compressed rows, CSR or BSR: `offsets` says where each row starts, with one more for the end.
deuteron_status deuteron_matrix_from_rows(deuteron_device device,
                                          const struct deuteron_matrix_layout *layout,
                                          const struct deuteron_array *offsets,
                                          const struct deuteron_array *columns,
                                          const struct deuteron_array *values,
                                          deuteron_matrix *matrix);

// Reads a Matrix Market file as numbers of the type `element`. A block of 0 × 0 is the one that suits it best.
deuteron_status deuteron_matrix_read(deuteron_device device,
                                     deuteron_text path,
                                     int32_t element,
                                     int64_t block_rows,
                                     int64_t block_columns,
                                     deuteron_matrix *matrix);

// Analyses and factors a square matrix of square blocks. The options may be null.
deuteron_status deuteron_factors_create(deuteron_matrix matrix,
                                        const struct deuteron_factor_options *options,
                                        deuteron_factors *factors);

// Factors other values on the same pattern, without a new analysis.
deuteron_status deuteron_factors_refactor(deuteron_factors factors, deuteron_matrix matrix);

// The two triangular solves, whose x approximates that of A x = b. With arrays on the device it returns at once.
deuteron_status deuteron_factors_solve(deuteron_factors factors,
                                       const struct deuteron_array *b,
                                       const struct deuteron_array *x);

// Says what factors are.
deuteron_status deuteron_factors_describe(deuteron_factors factors, struct deuteron_factor_report *report);

// Solves A x = b, and waits. b and x may have a second axis for several. The options and the report may be null. If
// it gives `DEUTERON_NOT_CONVERGED`, x and the report are those of its last step.
deuteron_status deuteron_matrix_solve(deuteron_matrix matrix,
                                      const struct deuteron_array *b,
                                      const struct deuteron_array *x,
                                      const struct deuteron_solve_options *options,
                                      struct deuteron_solve_report *report);

// Minimises the norm of b - A x by LSMR, for a matrix of any shape. Otherwise it is as `deuteron_matrix_solve`.
deuteron_status deuteron_matrix_least_squares(deuteron_matrix matrix,
                                              const struct deuteron_array *b,
                                              const struct deuteron_array *x,
                                              const struct deuteron_least_squares_options *options,
                                              struct deuteron_solve_report *report);

// Follows the markers of a case. The case and the run may be null. Once there is an outcome the handle is set, even if
// it cannot be stored, which the status then says.
deuteron_status deuteron_orbit_follow(const struct deuteron_orbit_case *orbit_case,
                                      const struct deuteron_run *run,
                                      deuteron_outcome *outcome);

// Opens a stored result.
deuteron_status deuteron_orbit_load(deuteron_text path, deuteron_outcome *outcome);

// Stores a result that the command and Python open, from one rank. Without `force` it replaces no file.
deuteron_status deuteron_orbit_save(deuteron_outcome outcome, deuteron_text path, bool force);

// Gives what the command would have warned of, a line each. It lives while the outcome does.
deuteron_status deuteron_orbit_warnings(deuteron_outcome outcome, deuteron_text *lines);

// Makes one of its tables: "summary", of one row; "distribution", which has "values" and then each axis's edges;
// "start_states", "end_states", "heating", "wall_loads", "moments" or "totals".
deuteron_status deuteron_orbit_table(deuteron_outcome outcome, deuteron_text name, deuteron_columns *columns);

// Makes a pack without arrays.
deuteron_status deuteron_pack_create(deuteron_device device, deuteron_pack *pack);

// Adds an array of zeros with the type, shape, order and lower bounds of `like`. All must be added before any other use.
deuteron_status deuteron_pack_add(deuteron_pack pack,
                                  deuteron_text name,
                                  const struct deuteron_array *like);

// Describes one of its arrays, `DEUTERON_ON_HOST` to fill and read, or `DEUTERON_ON_DEVICE` to pass to a kernel. The
// memory stays where it is while the pack lives.
deuteron_status deuteron_pack_array(deuteron_pack pack,
                                    deuteron_text name,
                                    int32_t place,
                                    struct deuteron_array *array);

// Copies all its arrays to the device, and waits, so that the host may write them again.
deuteron_status deuteron_pack_upload(deuteron_pack pack);

// Copies all its arrays to the host, and waits.
deuteron_status deuteron_pack_download(deuteron_pack pack);

// Makes a program from source text. The compiler's messages call it `name`, which may be null.
deuteron_status deuteron_program_create(deuteron_device device,
                                        deuteron_text name,
                                        deuteron_text source,
                                        deuteron_program *program);

// Makes a program from a file and those that it includes. Host code in it is passed over.
deuteron_status deuteron_program_read(deuteron_device device, deuteron_text path, deuteron_program *program);

// Supplies the text for `#include "name"`.
deuteron_status deuteron_program_include(deuteron_program program, deuteron_text name, deuteron_text text);

// Adds one option for the compiler, such as "-DN=3", "-Ifolder" or "--use_fast_math".
deuteron_status deuteron_program_option(deuteron_program program, deuteron_text option);

// Checks every index into a table or an `Array`. Each launch then waits, and may give `DEUTERON_BAD_INDEX`.
deuteron_status deuteron_program_check_indices(deuteron_program program, bool checks);

// Names an instance of a template, such as "sum<float, 8>", so that it shares `__device__` variables with the others.
deuteron_status deuteron_program_instantiate(deuteron_program program, deuteron_text name);

// Declares a number, or a C array of up to 64 KiB with the same shape, as `constexpr` with exactly these bits.
deuteron_status deuteron_program_constant(deuteron_program program,
                                          deuteron_text name,
                                          const struct deuteron_array *values);

// Declares a table, in the constant bank if it fits there and otherwise in global memory.
deuteron_status deuteron_program_table(deuteron_program program, deuteron_text name, deuteron_table table);

// Declares an array on the device as an `Array<T, RANK>`. If it is the caller's, it must outlive the kernels' work.
deuteron_status deuteron_program_bind(deuteron_program program, deuteron_text name, const struct deuteron_array *array);

// Declares each array of a pack under its name.
deuteron_status deuteron_program_pack(deuteron_program program, deuteron_pack pack);

// Lets its kernels score. For the name "flux" the source has `#include "tally/flux.h"`, and calls
// `flux.add(score, x, y, ...)`.
deuteron_status deuteron_program_tally(deuteron_program program, deuteron_text name, deuteron_tally tally);

// Says in which memory a table or a bound array is: "constant" or "global".
deuteron_status deuteron_program_placement(deuteron_program program, deuteron_text name, deuteron_text *memory);

// Compiles a `__global__` function or an instance of a template, or takes it from the cache. Later changes to the
// program do not reach it.
deuteron_status deuteron_program_kernel(deuteron_program program, deuteron_text name, deuteron_kernel *kernel);

// Joins the ranks of a transport; all must call it. Unless the library's threads have started, ranks that share cores
// divide them.
deuteron_status deuteron_ranks_create(const struct deuteron_transport *transport, deuteron_ranks *ranks);

// Opens the best device for this rank, so that the ranks of a machine spread over its GPUs. All must call it.
deuteron_status deuteron_ranks_device(deuteron_ranks ranks, deuteron_device *device);

// Opens a stored result. The device and the ranks may be 0.
deuteron_status deuteron_shell_load(deuteron_text path,
                                    deuteron_device device,
                                    deuteron_ranks ranks,
                                    deuteron_solution *solution);

// Stores a result that the command and Python open. Without `force` it replaces no file.
deuteron_status deuteron_shell_save(deuteron_solution solution, deuteron_text path, bool force);

// Gives what the command would have noted and warned of, a line each. It lives while the solution does.
deuteron_status deuteron_shell_warnings(deuteron_solution solution, deuteron_text *lines);

// Makes the table of levels: "energy", "two_j", "parity" and the rest, and "occupations" by level and orbit.
deuteron_status deuteron_shell_levels(deuteron_solution solution, deuteron_columns *columns);

// Makes the table of transitions for operators such as "E2,M1" or "GT". If `to` is 0 they are within `from`. A
// quenching of 0 means none.
deuteron_status deuteron_shell_transitions(deuteron_solution from,
                                           deuteron_solution to,
                                           deuteron_text operators,
                                           double quenching,
                                           deuteron_columns *columns);

// Makes the table of the lifetimes that those transitions give.
deuteron_status deuteron_shell_lifetimes(deuteron_solution from,
                                         deuteron_solution to,
                                         deuteron_text operators,
                                         deuteron_columns *columns);

// Makes the table of one-body densities of a rank. If `to` is 0 they are within `from`.
deuteron_status deuteron_shell_densities(deuteron_solution from,
                                         deuteron_solution to,
                                         int32_t rank,
                                         deuteron_columns *columns);

// Makes the table of "r_proton", "r_neutron", "r_matter", "q_proton" and "q_neutron", for a solution with no core.
deuteron_status deuteron_shell_radii(deuteron_solution solution, deuteron_columns *columns);

// Makes the table of each state's weights of "n" oscillator quanta, "hw", and of so many "particle_hole" pairs.
deuteron_status deuteron_shell_excitation_weights(deuteron_solution solution, deuteron_columns *columns);

// Makes the table of spectroscopic factors between nuclei one nucleon apart.
deuteron_status deuteron_shell_spectroscopic_factors(deuteron_solution heavier,
                                                     deuteron_solution lighter,
                                                     deuteron_columns *columns);

// Finds the levels of a nucleus such as "Ne20". `interaction` is a file; null is the built-in schematic force. The
// options and the run may be null. Once there are levels the handle is set, even if they are not converged or cannot be
// stored, which the status then says.
deuteron_status deuteron_shell_solve(deuteron_text nucleus,
                                     deuteron_text interaction,
                                     const struct deuteron_shell_options *options,
                                     const struct deuteron_run *run,
                                     deuteron_solution *solution);

// The cause of this thread's last failure. It is valid until the next.
const char *deuteron_message(void);

// The library's version, such as "0.1.0".
const char *deuteron_version(void);

// Makes a table from numbers in main memory, in the order of memory.
deuteron_status deuteron_table_create(const struct deuteron_array *values, deuteron_table *table);

// Replaces its values by as many of the same type. Every later launch sees them.
deuteron_status deuteron_table_set(deuteron_table table, const struct deuteron_array *values);

// Makes an empty tally of one to six axes.
deuteron_status deuteron_tally_create(deuteron_device device,
                                      const struct deuteron_axis *axes,
                                      int64_t axis_count,
                                      const struct deuteron_sums *sums,
                                      deuteron_tally *tally);

// Adds entries from arrays of `double`, one for each axis. Without scores, each counts 1.
deuteron_status deuteron_tally_fill(deuteron_tally tally,
                                    const struct deuteron_array *coordinates,
                                    int64_t axis_count,
                                    const struct deuteron_array *scores);

// Gives what `deuteron_scorer.h` needs to score from the caller's own threads, `DEUTERON_ON_HOST`, or own kernels,
// `DEUTERON_ON_DEVICE`. It is valid while the tally lives. Make no other call on the tally while host threads score.
deuteron_status deuteron_tally_scorer(deuteron_tally tally, int32_t place, struct deuteron_scorer *scorer);

// Waits for the device, and writes the sums to an array of `double` that has the tally's shape, or one axis along which
// the tally's last runs fastest. An overflow, a NaN score or too coarse a quantum is an error.
deuteron_status deuteron_tally_values(deuteron_tally tally, const struct deuteron_array *values);

// Waits for the device, and accounts for the entries. It fails as `deuteron_tally_values` does.
deuteron_status deuteron_tally_report(deuteron_tally tally, struct deuteron_tally_totals *totals);

// Waits for the device, and empties it. Scorers and kernels stay valid.
deuteron_status deuteron_tally_clear(deuteron_tally tally);

// Adds another tally with the same axes and sums.
deuteron_status deuteron_tally_merge(deuteron_tally tally, deuteron_tally other);

// Gives every rank the sum of all ranks' tallies, with the bits of one tally. All ranks must call it.
deuteron_status deuteron_tally_merge_ranks(deuteron_tally tally, deuteron_ranks ranks);

// For the Fortran module, where it is compiled without atomics: changes a word, and returns what it was.
int64_t deuteron_atomic_update(int64_t *word, int32_t update, int64_t operand);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* DEUTERON_H */
