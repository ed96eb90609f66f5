! Block-sparse matrices. Indices count from 1, and blocks are values(row, column, block).
module deuteron_sparse
  use deuteron_runtime
  implicit none

  interface dt_matrix_from_coordinates
    module procedure from_coordinates_described
  end interface
  interface dt_matrix_from_rows
    module procedure from_rows_described
  end interface
  interface dt_apply
    module procedure apply_described
  end interface
  interface dt_solve
    module procedure solve_described
  end interface
  interface dt_least_squares
    module procedure least_squares_described
  end interface
  interface dt_substitute
    module procedure substitute_described
  end interface
  interface dt_describe
    module procedure describe_matrix, describe_factors
  end interface
  interface dt_get_values
    module procedure get_values_described
  end interface
  interface dt_set_values
    module procedure set_values_described
  end interface

contains

  ! Blocks bring their shape with them.
  function layout_of(shape, block, values) result(layout)
    integer, intent(in) :: shape(2)
    integer, intent(in), optional :: block(2)
    type(deuteron_array), intent(in) :: values
    type(deuteron_matrix_layout) :: layout
    layout = deuteron_matrix_layout(shape=shape, first_index=1)
    if (values%rank == 3) layout%block_shape = values%shape(:2)
    if (present(block)) layout%block_shape = block
  end function

  function indices(x) result(array)
    integer, intent(in), target :: x(:)
    type(deuteron_array) :: array
    array = described(c_null_ptr, merge(DEUTERON_INT64, DEUTERON_INT32, storage_size(x) == 64), shape(x, c_int64_t))
    if (size(x, kind=c_int64_t) > 0) array%data = c_loc(x)
  end function

  ! `shape` counts numbers. The indices count blocks if `values` has three axes, and otherwise numbers, which then go into
  ! blocks of the shape `block`, or of the one that suits them best. Entries at one place add up.
  subroutine from_coordinates_described(matrix, device, shape, rows, columns, values, block, stat)
    type(dt_matrix), intent(out) :: matrix
    type(dt_device), intent(in) :: device
    integer, intent(in) :: shape(2)
    type(deuteron_array), intent(in) :: rows, columns, values
    integer, intent(in), optional :: block(2)
    integer, intent(out), optional :: stat
    call check(deuteron_matrix_from_coordinates(device%handle, layout_of(shape, block, values), rows, columns, values, &
                                                matrix%handle), stat)
  end subroutine

  ! The same from compressed rows: `offsets` says where each row starts, with one more for the end.
  subroutine from_rows_described(matrix, device, shape, offsets, columns, values, block, stat)
    type(dt_matrix), intent(out) :: matrix
    type(dt_device), intent(in) :: device
    integer, intent(in) :: shape(2)
    type(deuteron_array), intent(in) :: offsets, columns, values
    integer, intent(in), optional :: block(2)
    integer, intent(out), optional :: stat
    call check(deuteron_matrix_from_rows(device%handle, layout_of(shape, block, values), offsets, columns, values, &
                                         matrix%handle), stat)
  end subroutine

  ! A Matrix Market, .npz or .npy file, as numbers of a type such as DEUTERON_FLOAT64.
  subroutine dt_matrix_read(matrix, device, path, element, block, stat)
    type(dt_matrix), intent(out) :: matrix
    type(dt_device), intent(in) :: device
    character(*), intent(in) :: path
    integer(c_int32_t), intent(in) :: element
    integer, intent(in), optional :: block(2)
    integer, intent(out), optional :: stat
    integer(c_int64_t) :: extents(2)
    extents = 0
    if (present(block)) extents = block
    call check(deuteron_matrix_read(device%handle, to_c(path), element, extents(1), extents(2), matrix%handle), stat)
  end subroutine

  function describe_matrix(matrix, stat) result(facts)
    type(dt_matrix), intent(in) :: matrix
    integer, intent(out), optional :: stat
    type(deuteron_matrix_facts) :: facts
    facts = deuteron_matrix_facts()
    call check(deuteron_matrix_describe(matrix%handle, facts), stat)
  end function

  ! y = alpha op(A) x + beta y, where `operation` may be DEUTERON_TRANSPOSED or DEUTERON_ADJOINT.
  subroutine apply_described(matrix, x, y, alpha, beta, operation, stat)
    type(dt_matrix), intent(in) :: matrix
    type(deuteron_array), intent(in) :: x, y
    type(deuteron_array), intent(in), optional :: alpha, beta
    integer(c_int32_t), intent(in), optional :: operation
    integer, intent(out), optional :: stat
    integer(c_int32_t) :: chosen
    chosen = DEUTERON_PLAIN
    if (present(operation)) chosen = operation
    call check(deuteron_matrix_apply(matrix%handle, chosen, alpha, x, beta, y), stat)
  end subroutine

  ! A x = b, with the defaults of `deuteron sparse solve`. x is read only with `starts_from_x`. Your own preconditioner
  ! is an `inverse`, which is factors or a matrix, or `precondition`, the `c_funloc` of a `deuteron_preconditioner`.
  subroutine solve_described(matrix, b, x, tolerance, max_iterations, method, preconditioner, starts_from_x, report, &
                             stat, fill, ordering, inverse, precondition, context)
    type(dt_matrix), intent(in) :: matrix
    type(deuteron_array), intent(in) :: b, x
    real(c_double), intent(in), optional :: tolerance
    integer, intent(in), optional :: max_iterations, fill
    character(*), intent(in), optional :: method, preconditioner, ordering
    class(dt_handle), intent(in), optional :: inverse
    type(c_funptr), intent(in), optional :: precondition
    type(c_ptr), intent(in), optional :: context
    logical, intent(in), optional :: starts_from_x
    type(deuteron_solve_report), intent(out), optional :: report
    integer, intent(out), optional :: stat
    character(kind=c_char), allocatable, target :: kept_method(:), kept_preconditioner(:), kept_ordering(:)
    type(deuteron_solve_options) :: options
    options = deuteron_solve_options(starts_from_x=is_set(starts_from_x), has_fill=present(fill))
    options%method = kept_text(method, kept_method)
    options%preconditioner = kept_text(preconditioner, kept_preconditioner)
    if (present(tolerance)) options%tolerance = tolerance
    if (present(max_iterations)) options%max_iterations = max_iterations
    options%ordering = kept_text(ordering, kept_ordering)
    if (present(fill)) options%fill = fill
    if (present(inverse)) options%inverse = inverse%handle
    if (present(precondition)) options%precondition = precondition
    if (present(context)) options%context = context
    call check(deuteron_matrix_solve(matrix%handle, b, x, options, report), stat)
  end subroutine

  ! Minimises |b - A x|**2 + damping**2 |x|**2.
  subroutine least_squares_described(matrix, b, x, damping, tolerance, max_iterations, report, stat)
    type(dt_matrix), intent(in) :: matrix
    type(deuteron_array), intent(in) :: b, x
    real(c_double), intent(in), optional :: damping, tolerance
    integer, intent(in), optional :: max_iterations
    type(deuteron_solve_report), intent(out), optional :: report
    integer, intent(out), optional :: stat
    type(deuteron_least_squares_options) :: options
    options = deuteron_least_squares_options()
    if (present(damping)) options%damping = damping
    if (present(tolerance)) options%tolerance = tolerance
    if (present(max_iterations)) options%max_iterations = max_iterations
    call check(deuteron_matrix_least_squares(matrix%handle, b, x, options, report), stat)
  end subroutine

  ! ILU, or with `cholesky` incomplete Cholesky, of a matrix with square blocks. The default `fill` is 0.
  subroutine dt_factor(factors, matrix, fill, ordering, cholesky, stat)
    type(dt_factors), intent(out) :: factors
    type(dt_matrix), intent(in) :: matrix
    integer, intent(in), optional :: fill
    character(*), intent(in), optional :: ordering
    logical, intent(in), optional :: cholesky
    integer, intent(out), optional :: stat
    character(kind=c_char), allocatable, target :: kept_ordering(:)
    type(deuteron_factor_options) :: options
    options = deuteron_factor_options(is_cholesky=is_set(cholesky))
    options%ordering = kept_text(ordering, kept_ordering)
    if (present(fill)) options%fill = fill
    call check(deuteron_factors_create(matrix%handle, options, factors%handle), stat)
  end subroutine

  ! Factors other values on the same pattern, without a new analysis.
  subroutine dt_refactor(factors, matrix, stat)
    type(dt_factors), intent(in) :: factors
    type(dt_matrix), intent(in) :: matrix
    integer, intent(out), optional :: stat
    call check(deuteron_factors_refactor(factors%handle, matrix%handle), stat)
  end subroutine

  ! The two triangular solves.
  subroutine substitute_described(factors, b, x, stat)
    type(dt_factors), intent(in) :: factors
    type(deuteron_array), intent(in) :: b, x
    integer, intent(out), optional :: stat
    call check(deuteron_factors_solve(factors%handle, b, x), stat)
  end subroutine

  function describe_factors(factors, stat) result(report)
    type(dt_factors), intent(in) :: factors
    integer, intent(out), optional :: stat
    type(deuteron_factor_report) :: report
    report = deuteron_factor_report()
    call check(deuteron_factors_describe(factors%handle, report), stat)
  end function

  ! The blocks on the diagonal, of this order or else of as many rows as the matrix's own.
  subroutine dt_diagonal_blocks(blocks, matrix, order, stat)
    type(dt_matrix), intent(out) :: blocks
    type(dt_matrix), intent(in) :: matrix
    integer, intent(in), optional :: order
    integer, intent(out), optional :: stat
    call check(deuteron_matrix_diagonal_blocks(matrix%handle, or_zero(order), .false._c_bool, blocks%handle), stat)
  end subroutine

  ! The inverse of that.
  subroutine dt_block_jacobi(inverse, matrix, order, stat)
    type(dt_matrix), intent(out) :: inverse
    type(dt_matrix), intent(in) :: matrix
    integer, intent(in), optional :: order
    integer, intent(out), optional :: stat
    call check(deuteron_matrix_diagonal_blocks(matrix%handle, or_zero(order), .true._c_bool, inverse%handle), stat)
  end subroutine

  integer(c_int64_t) function or_zero(number)
    integer, intent(in), optional :: number
    or_zero = 0
    if (present(number)) or_zero = number
  end function

  ! damped = a + lambda diag(a)
  subroutine dt_damped(damped, a, lambda, stat)
    type(dt_matrix), intent(out) :: damped
    type(dt_matrix), intent(in) :: a
    real(c_double), intent(in) :: lambda
    integer, intent(out), optional :: stat
    call check(deuteron_matrix_damped(a%handle, lambda, damped%handle), stat)
  end subroutine

  ! c = a b
  subroutine dt_product(c, a, b, stat)
    type(dt_matrix), intent(out) :: c
    type(dt_matrix), intent(in) :: a, b
    integer, intent(out), optional :: stat
    call check(deuteron_matrix_product(a%handle, b%handle, c%handle), stat)
  end subroutine

  ! c = alpha a + beta b, with factors from `dt_value`.
  subroutine dt_add(c, a, b, alpha, beta, stat)
    type(dt_matrix), intent(out) :: c
    type(dt_matrix), intent(in) :: a, b
    type(deuteron_array), intent(in), optional :: alpha, beta
    integer, intent(out), optional :: stat
    call check(deuteron_matrix_add(alpha, a%handle, beta, b%handle, c%handle), stat)
  end subroutine

  subroutine dt_transpose(transposed, matrix, conjugate, stat)
    type(dt_matrix), intent(out) :: transposed
    type(dt_matrix), intent(in) :: matrix
    logical, intent(in), optional :: conjugate
    integer, intent(out), optional :: stat
    integer(c_int32_t) :: operation
    operation = merge(DEUTERON_ADJOINT, DEUTERON_TRANSPOSED, is_set(conjugate))
    call check(deuteron_matrix_transpose(matrix%handle, operation, transposed%handle), stat)
  end subroutine

  ! Where each block row starts, and each block's column.
  subroutine dt_get_pattern(matrix, offsets, columns, stat)
    type(dt_matrix), intent(in) :: matrix
    integer(c_int64_t), allocatable, target, intent(out) :: offsets(:), columns(:)
    integer, intent(out), optional :: stat
    type(deuteron_matrix_facts) :: facts
    type(deuteron_array) :: places
    facts = dt_describe(matrix, stat)
    if (facts%element == 0) return
    allocate (offsets((facts%shape(1) + facts%block_shape(1) - 1)/facts%block_shape(1) + 1), columns(facts%block_count))
    places = described(c_null_ptr, DEUTERON_INT64, [facts%block_count])
    if (facts%block_count > 0) places%data = c_loc(columns)
    call check(deuteron_matrix_get_pattern(matrix%handle, 1_c_int64_t, &
                                           described(c_loc(offsets), DEUTERON_INT64, shape(offsets, c_int64_t)), places), stat)
  end subroutine

  ! In the order of the pattern.
  subroutine get_values_described(matrix, values, stat)
    type(dt_matrix), intent(in) :: matrix
    type(deuteron_array), intent(in) :: values
    integer, intent(out), optional :: stat
    call check(deuteron_matrix_get_values(matrix%handle, values), stat)
  end subroutine

  subroutine set_values_described(matrix, values, stat)
    type(dt_matrix), intent(in) :: matrix
    type(deuteron_array), intent(in) :: values
    integer, intent(out), optional :: stat
    call check(deuteron_matrix_set_values(matrix%handle, values), stat)
  end subroutine
end module
