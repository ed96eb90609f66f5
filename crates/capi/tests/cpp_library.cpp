// The C++ header, and scoring from the caller's threads.
#include <algorithm>
#include <cmath>
#include <deuteron.hpp>
#include <random>
#include <thread>

#include "check.h"

using namespace deuteron;

template <class Action>
bool refused(deuteron_status status, const char* cause, Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.status() == status && strstr(error.what(), cause);
  }
  return false;
}

void objects_release_themselves(const Device& device) {
  deuteron_handle first, second;
  {
    Pack pack(device), other(device);
    first = pack.handle(), second = other.handle();
    other = std::move(pack);
    FAILS(DEUTERON_BAD_HANDLE, "released", deuteron_pack_upload(second));
    OK(deuteron_pack_upload(first));
  }
  FAILS(DEUTERON_BAD_HANDLE, "released", deuteron_pack_upload(first));
}

void kernels(const Device& device) {
  struct Pair { float a; int b; };
  Pack pack(device);
  pack.add<float>("grid", {2, 3}).add<std::complex<double>>("wave", {2});
  pack.host<float>("grid")[5] = 7;
  CHECK(refused(DEUTERON_BAD_INPUT, "another type", [&] { pack.host<int>("grid"); }));
  CHECK(refused(DEUTERON_BAD_INPUT, "in use", [&] { pack.add<int>("late", {1}); }));
  const Buffer<int> bound(device, {10, 20});
  CHECK(Buffer<int>::with_shape(device, {bound.size(), 3}).size() == 6);
  constexpr double third = 1.0 / 3;

  Program program(device, R"(
    #include <cuComplex.h>
    #include "pair.h"
    __global__ void mix(Array<double, 2> out, const Pair* pairs, cuDoubleComplex z, bool flag, const int* none) {
      out(1, 0) = grid(1, 2) + bound[1] + pairs[1].b + flag + !none;
      out(0, 1) = third;
      wave[1] = cuCmul(z, z);
    })");
  program.include("pair.h", "struct Pair { float a; int b; };").pack(pack).bind("bound", bound);
  DEUTERON_SHARE(program, third);
  const Kernel mix = program.kernel("mix");

  double out[2][2] = {};
  const std::vector<Pair> pairs{{0, 0}, {0, 300}};
  pack.upload();
  mix({1, 1}, out, pairs, std::complex<double>(1, 2), true, nullptr);
  pack.download();
  CHECK(out[1][0] == 329 && out[0][1] == third);
  CHECK(pack.host<std::complex<double>>("wave")[1] == std::complex<double>(-3, 4));

  std::vector<double> by_columns(4);
  mix({1, 1}, on_host(by_columns.data(), {2, 2}).column_major(), pairs, std::complex<float>(), false, nullptr);
  CHECK(by_columns[1] == 328);
  by_columns[1] = 0;
  mix({{1, 0}, 1}, on_host(by_columns.data(), {2, 2}).column_major(), pairs, std::complex<float>(), false, nullptr);
  CHECK(by_columns[1] == 0);
  const double fixed[2][2] = {};
  CHECK(refused(DEUTERON_BAD_INPUT, "read-only", [&] { mix({1, 1}, fixed, pairs, std::complex<double>(), true, nullptr); }));
}

// Entries on and beside edges, beyond the axes, and of every size.
void own_threads_give_the_bits_of_a_fill(const Device& device, deuteron_sums sums) {
  const std::vector axes{Axis::uniform(7, -0.3, 0.4), Axis::periodic(5, 0.1, 0.8), Axis::logarithmic(9, 1e-3, 2), Axis::from_edges({-1, 0, 0.1, 0.3})};
  std::mt19937_64 random(20);
  std::vector<double> x[4], scores;
  for (int entry = 0; entry < 40000; entry++) {
    for (auto& along : x) {
      const double near_edge = std::nextafter(0.1 * (static_cast<int>(random() % 13) - 4), static_cast<int>(random() % 3) - 1);
      along.push_back(random() % 2 ? near_edge : static_cast<double>(random() % 1000) / 999 - 0.3);
    }
    scores.push_back(std::ldexp(static_cast<double>(random() % 2001) - 1000, sums.is_floating ? 0 : -static_cast<int>(random() % 9)) / (sums.is_floating ? 1 : 3));
  }
  Tally filled(device, axes, sums), scored(device, axes, sums);
  filled.fill({x[0], x[1], x[2], x[3]}, scores);
  const deuteron_scorer scorer = scored.host_scorer();
  std::vector<std::thread> threads;
  for (std::size_t first = 0; first < 4; first++)
    threads.emplace_back([&, first] {
      for (std::size_t i = first; i < scores.size(); i += 4) score(scorer, scores[i], x[0][i], x[1][i], x[2][i], x[3][i]);
    });
  for (std::thread& thread : threads) thread.join();
  CHECK(scored.values() == filled.values() && filled.report().inside != 0);
  CHECK(scored.report().outside == filled.report().outside && scored.report().outside_entries == filled.report().outside_entries);

  score(scorer, 1.0, 0.0);
  CHECK(refused(DEUTERON_BAD_INPUT, "NaN", [&] { scored.values(); }));
}

void matrices(const Device& device) {
  using Complex = std::complex<double>;
  using Tall = Block<2, 1, Complex>;
  const Complex i(0, 1);
  Matrix<Tall> a(device, 3, 2, {{2, 1, {{{i}, {2}}}}, {0, 0, {{{1}, {i}}}}, {2, 1, {{{i}, {0}}}}});
  const Matrix<Block<1, 1, Complex>> gram = a.adjoint() * a;
  const auto entries = (gram + gram - gram).entries();
  CHECK(entries.size() == 2 && entries[0].block[0][0] == 2.0 && entries[1].row == 1 && entries[1].block[0][0] == 8.0);
  CHECK(std::abs(gram.solve({i, 4})[1] - 0.5) < 1e-8);
  CHECK(a.entries()[1].row == 2);

  a.set_blocks({{{{3}, {4}}}, {{{5}, {6}}}});
  const Buffer<Complex> x(device, std::vector<Complex>{1, i});
  Buffer<Complex> y(device, 6);
  a.apply(x, on_device(y.data(), y.size()), i);
  CHECK(device.to_vector(y) == std::vector<Complex>{3.0 * i, 4.0 * i, 0, 0, -5, -6});
  CHECK(Matrix<Tall>(device, 2, 2, {}).entries().empty());
  CHECK(refused(DEUTERON_BAD_INDEX, "outside", [&] { Matrix<Tall>(device, 1, 1, {{1, 0, {}}}); }));
}

void preconditioners(const Device& device) {
  using Pair = Block<2, 2, double>;
  using Vector = std::vector<double>;
  const Pair own{{{4, 1}, {1, 3}}}, beside{{{-1, 0}, {0, -1}}};
  const Matrix<Pair> a(device, 2, 2, {{0, 0, own}, {0, 1, beside}, {1, 0, beside}, {1, 1, own}});
  const Vector exact{1, 2, 3, 4}, b = a * exact;
  const auto is_right = [&](const Vector& x) {
    return std::equal(x.begin(), x.end(), exact.begin(), [](double p, double q) { return std::abs(p - q) < 1e-7; });
  };
  Factors<Pair> factors(a.damped(1), {1, "coloured", true});
  CHECK(!is_right(factors.solve(b)));
  factors.refactor(a);
  CHECK(is_right(factors.solve(b)) && factors.report().is_coloured && factors.report().block_count == 4);
  CHECK(is_right(a.block_jacobi() * (a.diagonal_blocks() * exact)) && is_right(a.least_squares(b)));

  Vector x(4);
  deuteron_solve_options options{};
  options.preconditioner = "ilu";
  const deuteron_solve_report report = a.solve(b, x, options);
  CHECK(is_right(x) && report.preconditioner == DEUTERON_ILU && report.factors.is_cholesky);
  options = {};
  options.inverse = factors.handle();
  CHECK(a.solve(b, x, options).iterations <= 2 && is_right(x));
  options.inverse = device.handle();
  CHECK(refused(DEUTERON_BAD_INPUT, "a matrix or factors", [&] { a.solve(b, x, options); }));

  int32_t code = 0;
  options = {};
  options.context = &code;
  options.precondition = [](const void* from, void* to, int64_t count, void* context) {
    std::copy_n(static_cast<const double*>(from), count, static_cast<double*>(to));
    return *static_cast<int32_t*>(context);
  };
  CHECK(a.solve(b, x, options).preconditioner == DEUTERON_OWN_PRECONDITIONER && is_right(x));
  code = 7;
  CHECK(refused(DEUTERON_FAILED, "gave the code 7", [&] { a.solve(b, x, options); }));
}

void runs(const Device& device) {
  deuteron_shell_options options{};
  options.levels = "0+:1,2+:2";
  deuteron_run run{};
  run.device = device.handle();
  const Solution oxygen = Solution::solve("O18", "", options, run);
  CHECK(oxygen.levels().integers("two_j") == std::vector<int64_t>{0, 4, 4});
  CHECK(oxygen.levels().shape("occupations") == std::vector<int64_t>{3, 6});
  CHECK(oxygen.transitions("E2").texts("op").at(0) == "E2" && oxygen.levels().names().back() == "occupations");
  CHECK(refused(DEUTERON_BAD_INPUT, "Xx", [] { Solution::solve("Xx3"); }));
}

int main(int argc, char** argv) {
  const Device device(argc > 1 ? argv[1] : "auto");
  objects_release_themselves(device);
  kernels(device);
  for (deuteron_sums sums : {bounded(1e8), with_quantum(1e-9), floating()}) own_threads_give_the_bits_of_a_fill(device, sums);
  matrices(device);
  preconditioners(device);
  runs(device);
  return finish();
}
