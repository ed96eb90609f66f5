// Block-sparse matrices. The block's shape is checked by the host's compiler, and reaches the kernels at run time.
#ifndef DEUTERON_MATRIX_HPP
#define DEUTERON_MATRIX_HPP

#include <array>

#include "device.hpp"

namespace deuteron {

// A dense block, row by row.
template <int M, int N, class T>
struct Block {
  static_assert(M >= 1 && M <= 32 && N >= 1 && N <= 32, "a block has 1 to 32 rows and columns");
  static_assert(element_of<T>() >= DEUTERON_FLOAT32 && element_of<T>() <= DEUTERON_COMPLEX128,
                "a block holds float, double, or std::complex of either");
  static constexpr int rows = M, columns = N;
  using Number = T;

  T values[M][N];

  T* operator[](int row) { return values[row]; }
  const T* operator[](int row) const { return values[row]; }
};

// A block with its block row and block column.
template <class B>
struct Entry {
  int64_t row, column;
  B block;
};

template <class B>
class Matrix : public Handle {
 public:
  using Number = typename B::Number;
  using Vector = std::vector<Number>;
  using Transposed = Matrix<Block<B::columns, B::rows, Number>>;

  // So many block rows and block columns, with entries in any order. Those at one place add up.
  Matrix(const Device& device, int64_t block_rows, int64_t block_columns, const std::vector<Entry<B>>& entries) {
    std::vector<int64_t> in_rows, in_columns;
    std::vector<B> given;
    for (const Entry<B>& entry : entries) {
      in_rows.push_back(entry.row);
      in_columns.push_back(entry.column);
      given.push_back(entry.block);
    }
    *this = from_coordinates(device, block_rows * B::rows, block_columns * B::columns, in_rows, in_columns, numbers_of(given));
  }

  // So many rows and columns of numbers. With one value for each index the indices count numbers, and otherwise blocks.
  static Matrix from_coordinates(const Device& device, int64_t rows, int64_t columns, Argument in_rows, Argument in_columns, Argument values) {
    return assembled(deuteron_matrix_from_coordinates, device, {rows, columns}, in_rows, in_columns, values);
  }
  // The same from CSR or BSR.
  static Matrix from_rows(const Device& device, int64_t rows, int64_t columns, Argument offsets, Argument in_columns, Argument values) {
    return assembled(deuteron_matrix_from_rows, device, {rows, columns}, offsets, in_columns, values);
  }
  // From a Matrix Market, .npz or .npy file.
  static Matrix read(const Device& device, const std::string& path) {
    return Matrix(made(deuteron_matrix_read, device.handle(), path.c_str(), element_of<Number>(), B::rows, B::columns));
  }

  // Of numbers.
  int64_t rows() const { return facts().shape[0]; }
  int64_t columns() const { return facts().shape[1]; }
  int64_t block_count() const { return facts().block_count; }

  // Its blocks, by row and then by column.
  std::vector<Entry<B>> entries() const {
    const auto count = static_cast<std::size_t>(block_count());
    std::vector<int64_t> offsets(static_cast<std::size_t>((rows() + B::rows - 1) / B::rows + 1)), in_columns(count);
    std::vector<B> blocks(count);
    const Argument starts(offsets), places(in_columns), values(numbers_of(blocks));
    check(deuteron_matrix_get_pattern(handle_, 0, &starts, &places));
    check(deuteron_matrix_get_values(handle_, &values));
    std::vector<Entry<B>> all;
    for (std::size_t row = 0, index = 0; index < count; index++) {
      while (static_cast<int64_t>(index) >= offsets[row + 1]) row++;
      all.push_back({static_cast<int64_t>(row), in_columns[index], blocks[index]});
    }
    return all;
  }
  // Replaces its blocks, in that order: by numbers on the host or the device, or by a vector of blocks.
  void set_values(Argument values) { check(deuteron_matrix_set_values(handle_, &values)); }
  void set_blocks(const std::vector<B>& blocks) { set_values(numbers_of(blocks)); }

  // y = alpha A x + beta y, or with the transpose or the adjoint. With arrays on the device it returns at once.
  void apply(Argument x, Argument y, Number alpha = 1, Number beta = 0, int32_t operation = DEUTERON_PLAIN) const {
    const Argument first(alpha), second(beta);
    check(deuteron_matrix_apply(handle_, operation, &first, &x, &second, &y));
  }
  Vector operator*(const Vector& x) const {
    Vector y(static_cast<std::size_t>(rows()));
    apply(x, y);
    return y;
  }

  template <class Other>
  auto operator*(const Matrix<Other>& other) const {
    static_assert(B::columns == Other::rows, "mismatched blocks: the left must have as many columns as the right has rows");
    static_assert(std::is_same_v<Number, typename Other::Number>, "mismatched blocks: their types of number differ");
    return Matrix<Block<B::rows, Other::columns, Number>>(made(deuteron_matrix_product, handle_, other.handle()));
  }
  // alpha A + beta B
  template <class Other>
  Matrix add(Number alpha, const Matrix<Other>& other, Number beta) const {
    static_assert(std::is_same_v<B, Other>, "mismatched blocks: a sum needs one shape and one type of number");
    const Argument first(alpha), second(beta);
    return Matrix(made(deuteron_matrix_add, &first, handle_, &second, other.handle()));
  }
  template <class Other>
  Matrix operator+(const Matrix<Other>& other) const { return add(1, other, 1); }
  template <class Other>
  Matrix operator-(const Matrix<Other>& other) const { return add(1, other, -1); }
  Transposed transpose() const { return Transposed(made(deuteron_matrix_transpose, handle_, DEUTERON_TRANSPOSED)); }
  Transposed adjoint() const { return Transposed(made(deuteron_matrix_transpose, handle_, DEUTERON_ADJOINT)); }

  // The blocks on the diagonal, the inverse of that matrix, and A + lambda diag(A).
  Matrix diagonal_blocks() const { return square(made(deuteron_matrix_diagonal_blocks, handle_, 0, false)); }
  Matrix block_jacobi() const { return square(made(deuteron_matrix_diagonal_blocks, handle_, 0, true)); }
  Matrix damped(double lambda) const { return square(made(deuteron_matrix_damped, handle_, lambda)); }

  // Solves A x = b, for one vector or the columns of an array. It throws if that does not converge.
  deuteron_solve_report solve(Argument b, Argument x, const deuteron_solve_options& options = {}) const {
    deuteron_solve_report report{};
    check(deuteron_matrix_solve(handle_, &b, &x, &options, &report));
    return report;
  }
  Vector solve(const Vector& b) const {
    Vector x(b.size());
    solve(b, x);
    return x;
  }

  // Minimises the norm of b - A x, likewise.
  deuteron_solve_report least_squares(Argument b, Argument x, const deuteron_least_squares_options& options = {}) const {
    deuteron_solve_report report{};
    check(deuteron_matrix_least_squares(handle_, &b, &x, &options, &report));
    return report;
  }
  Vector least_squares(const Vector& b) const {
    Vector x(static_cast<std::size_t>(columns()));
    least_squares(b, x);
    return x;
  }

 private:
  template <class>
  friend class Matrix;
  explicit Matrix(Handle made) : Handle(std::move(made)) {}

  static Matrix square(Handle made) {
    static_assert(B::rows == B::columns, "the diagonal needs square blocks");
    return Matrix(std::move(made));
  }

  template <class Blocks>
  static auto numbers_of(Blocks& blocks) {
    using Held = std::conditional_t<std::is_const_v<Blocks>, const Number, Number>;
    return on_host(reinterpret_cast<Held*>(blocks.data()), {static_cast<int64_t>(blocks.size()), B::rows, B::columns});
  }

  template <class Function>
  static Matrix assembled(Function function, const Device& device, std::array<int64_t, 2> shape, Argument first, Argument second, Argument values) {
    if (values.element != element_of<Number>()) throw Error(DEUTERON_BAD_INPUT, "the values are not of the block's type of number");
    const deuteron_matrix_layout layout{{shape[0], shape[1]}, {B::rows, B::columns}, 0};
    return Matrix(made(function, device.handle(), &layout, &first, &second, &values));
  }

  deuteron_matrix_facts facts() const {
    deuteron_matrix_facts found{};
    check(deuteron_matrix_describe(handle_, &found));
    return found;
  }
};

}  // namespace deuteron

#endif
