// Incomplete factorisations of a matrix with square blocks.
#ifndef DEUTERON_FACTORS_HPP
#define DEUTERON_FACTORS_HPP

#include "matrix.hpp"

namespace deuteron {

// ILU, or incomplete Cholesky. To precondition a solve with them, put their handle in its options as `inverse`.
template <class B>
class Factors : public Handle {
  static_assert(B::rows == B::columns, "factors need square blocks");

 public:
  using Vector = typename Matrix<B>::Vector;

  explicit Factors(const Matrix<B>& matrix, const deuteron_factor_options& options = {})
      : Handle(made(deuteron_factors_create, matrix.handle(), &options)) {}

  // Factors other values on the same pattern, without a new analysis.
  void refactor(const Matrix<B>& matrix) { check(deuteron_factors_refactor(handle_, matrix.handle())); }

  // The two triangular solves. With arrays on the device it returns at once.
  void solve(Argument b, Argument x) const { check(deuteron_factors_solve(handle_, &b, &x)); }
  Vector solve(const Vector& b) const {
    Vector x(b.size());
    solve(b, x);
    return x;
  }

  deuteron_factor_report report() const {
    deuteron_factor_report found{};
    check(deuteron_factors_describe(handle_, &found));
    return found;
  }
};

}  // namespace deuteron

#endif
