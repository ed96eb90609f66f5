! deuteron.h in Fortran, generated from the library's source.
module deuteron_c
  use, intrinsic :: iso_c_binding
  implicit none

  integer(c_int32_t), parameter :: DEUTERON_MAX_RANK = 7
  integer(c_int32_t), parameter :: DEUTERON_INT8 = 1
  integer(c_int32_t), parameter :: DEUTERON_INT16 = 2
  integer(c_int32_t), parameter :: DEUTERON_INT32 = 3
  integer(c_int32_t), parameter :: DEUTERON_INT64 = 4
  integer(c_int32_t), parameter :: DEUTERON_UINT8 = 5
  integer(c_int32_t), parameter :: DEUTERON_UINT16 = 6
  integer(c_int32_t), parameter :: DEUTERON_UINT32 = 7
  integer(c_int32_t), parameter :: DEUTERON_UINT64 = 8
  integer(c_int32_t), parameter :: DEUTERON_FLOAT32 = 9
  integer(c_int32_t), parameter :: DEUTERON_FLOAT64 = 10
  integer(c_int32_t), parameter :: DEUTERON_COMPLEX64 = 11
  integer(c_int32_t), parameter :: DEUTERON_COMPLEX128 = 12
  integer(c_int32_t), parameter :: DEUTERON_BOOL = 13
  integer(c_int32_t), parameter :: DEUTERON_STRUCT = 14
  integer(c_int32_t), parameter :: DEUTERON_STRING = 15
  integer(c_int32_t), parameter :: DEUTERON_ON_HOST = 0
  integer(c_int32_t), parameter :: DEUTERON_ON_DEVICE = 1
  integer(c_int32_t), parameter :: DEUTERON_IN_PLACE = 2
  integer(c_int32_t), parameter :: DEUTERON_PLAIN = 0
  integer(c_int32_t), parameter :: DEUTERON_TRANSPOSED = 1
  integer(c_int32_t), parameter :: DEUTERON_ADJOINT = 2
  integer(c_int32_t), parameter :: DEUTERON_NO_PRECONDITIONER = 0
  integer(c_int32_t), parameter :: DEUTERON_BLOCK_JACOBI = 1
  integer(c_int32_t), parameter :: DEUTERON_ILU = 2
  integer(c_int32_t), parameter :: DEUTERON_OWN_PRECONDITIONER = 3
  integer(c_int32_t), parameter :: DEUTERON_OK = 0
  integer(c_int32_t), parameter :: DEUTERON_BAD_INPUT = 1
  integer(c_int32_t), parameter :: DEUTERON_BAD_HANDLE = 2
  integer(c_int32_t), parameter :: DEUTERON_BAD_INDEX = 3
  integer(c_int32_t), parameter :: DEUTERON_TOO_LARGE = 4
  integer(c_int32_t), parameter :: DEUTERON_UNAVAILABLE = 5
  integer(c_int32_t), parameter :: DEUTERON_FILE_ERROR = 6
  integer(c_int32_t), parameter :: DEUTERON_STOPPED = 7
  integer(c_int32_t), parameter :: DEUTERON_NOT_CONVERGED = 8
  integer(c_int32_t), parameter :: DEUTERON_FAILED = 9
  integer(c_int32_t), parameter :: DEUTERON_UNIFORM = 0
  integer(c_int32_t), parameter :: DEUTERON_PERIODIC = 1
  integer(c_int32_t), parameter :: DEUTERON_LOGARITHMIC = 2
  integer(c_int32_t), parameter :: DEUTERON_ADD = 0
  integer(c_int32_t), parameter :: DEUTERON_ADD_REAL = 1
  integer(c_int32_t), parameter :: DEUTERON_SET_BITS = 2

  type, bind(C) :: deuteron_array
    type(c_ptr) :: data = c_null_ptr
    integer(c_int32_t) :: element = 0
    integer(c_int32_t) :: struct_bytes = 0
    integer(c_int32_t) :: place = 0
    integer(c_int32_t) :: rank = 0
    logical(c_bool) :: is_column_major = .false.
    logical(c_bool) :: is_read_only = .false.
    integer(c_int64_t) :: shape(DEUTERON_MAX_RANK) = 0
    integer(c_int64_t) :: strides(DEUTERON_MAX_RANK) = 0
    integer(c_int64_t) :: lower(DEUTERON_MAX_RANK) = 0
    integer(c_int64_t) :: owner = 0
    integer(c_int64_t) :: value(2) = 0
  end type

  type, bind(C) :: deuteron_device_facts
    type(c_ptr) :: name = c_null_ptr
    type(c_ptr) :: model = c_null_ptr
    logical(c_bool) :: is_gpu = .false.
    integer(c_int64_t) :: total_bytes = 0
  end type

  type, bind(C) :: deuteron_grid
    integer(c_int64_t) :: blocks(3) = 0
    integer(c_int64_t) :: threads(3) = 0
    integer(c_int64_t) :: shared_bytes = 0
  end type

  type, bind(C) :: deuteron_matrix_facts
    integer(c_int64_t) :: shape(2) = 0
    integer(c_int64_t) :: block_shape(2) = 0
    integer(c_int64_t) :: block_count = 0
    integer(c_int32_t) :: element = 0
  end type

  type, bind(C) :: deuteron_matrix_layout
    integer(c_int64_t) :: shape(2) = 0
    integer(c_int64_t) :: block_shape(2) = 0
    integer(c_int64_t) :: first_index = 0
  end type

  type, bind(C) :: deuteron_factor_options
    integer(c_int64_t) :: fill = 0
    type(c_ptr) :: ordering = c_null_ptr
    logical(c_bool) :: is_cholesky = .false.
  end type

  type, bind(C) :: deuteron_factor_report
    integer(c_int64_t) :: fill = 0
    integer(c_int64_t) :: block_count = 0
    integer(c_int64_t) :: wavefronts = 0
    integer(c_int64_t) :: exchanged_rows = 0
    integer(c_int64_t) :: deferred_rows = 0
    integer(c_int64_t) :: replaced_pivots = 0
    real(c_double) :: shift = 0
    logical(c_bool) :: is_cholesky = .false.
    logical(c_bool) :: is_coloured = .false.
  end type

  type, bind(C) :: deuteron_solve_options
    type(c_ptr) :: method = c_null_ptr
    type(c_ptr) :: preconditioner = c_null_ptr
    real(c_double) :: tolerance = 0
    integer(c_int64_t) :: max_iterations = 0
    integer(c_int64_t) :: restart = 0
    logical(c_bool) :: starts_from_x = .false.
    logical(c_bool) :: has_fill = .false.
    integer(c_int64_t) :: fill = 0
    type(c_ptr) :: ordering = c_null_ptr
    integer(c_int64_t) :: inverse = 0
    type(c_funptr) :: precondition = c_null_funptr
    type(c_ptr) :: context = c_null_ptr
  end type

  type, bind(C) :: deuteron_solve_report
    integer(c_int64_t) :: iterations = 0
    real(c_double) :: relative_error = 0
    real(c_double) :: residual = 0
    integer(c_int32_t) :: preconditioner = 0
    type(deuteron_factor_report) :: factors = deuteron_factor_report()
  end type

  type, bind(C) :: deuteron_least_squares_options
    real(c_double) :: damping = 0
    real(c_double) :: tolerance = 0
    integer(c_int64_t) :: max_iterations = 0
  end type

  type, bind(C) :: deuteron_marker_column
    type(c_ptr) :: name = c_null_ptr
    type(deuteron_array) :: values = deuteron_array()
  end type

  type, bind(C) :: deuteron_orbit_case
    type(c_ptr) :: path = c_null_ptr
    type(c_ptr) :: text = c_null_ptr
    type(c_ptr) :: markers = c_null_ptr
    integer(c_int64_t) :: marker_column_count = 0
  end type

  type, bind(C) :: deuteron_run
    integer(c_int64_t) :: device = 0
    integer(c_int64_t) :: ranks = 0
    type(c_ptr) :: out = c_null_ptr
    type(c_ptr) :: checkpoint = c_null_ptr
    real(c_double) :: checkpoint_interval = 0
    type(c_ptr) :: resume = c_null_ptr
    logical(c_bool) :: force = .false.
    type(c_funptr) :: progress = c_null_funptr
    type(c_ptr) :: progress_context = c_null_ptr
  end type

  type, bind(C) :: deuteron_transport_message
    integer(c_int64_t) :: rank = 0
    type(c_ptr) :: data = c_null_ptr
    integer(c_int64_t) :: bytes = 0
  end type

  type, bind(C) :: deuteron_transport
    integer(c_int32_t) :: rank = 0
    integer(c_int32_t) :: count = 0
    integer(c_int32_t) :: machine = 0
    integer(c_int32_t) :: local_rank = 0
    logical(c_bool) :: is_gpu_aware = .false.
    type(c_funptr) :: transfer = c_null_funptr
    type(c_funptr) :: release = c_null_funptr
    type(c_ptr) :: context = c_null_ptr
  end type

  type, bind(C) :: deuteron_occupation
    type(c_ptr) :: orbits = c_null_ptr
    integer(c_int32_t) :: least = 0
    integer(c_int32_t) :: most = 0
  end type

  type, bind(C) :: deuteron_addition
    type(c_ptr) :: file = c_null_ptr
    real(c_double) :: factor = 0
  end type

  type, bind(C) :: deuteron_shell_options
    integer(c_int64_t) :: states = 0
    type(c_ptr) :: levels = c_null_ptr
    type(c_ptr) :: j = c_null_ptr
    type(c_ptr) :: m = c_null_ptr
    type(c_ptr) :: parity = c_null_ptr
    type(c_ptr) :: hw = c_null_ptr
    type(c_ptr) :: occupy = c_null_ptr
    integer(c_int64_t) :: occupy_count = 0
    type(c_ptr) :: space = c_null_ptr
    type(c_ptr) :: core = c_null_ptr
    type(c_ptr) :: int_format = c_null_ptr
    type(c_ptr) :: beta_cm = c_null_ptr
    type(c_ptr) :: hbar_omega = c_null_ptr
    type(c_ptr) :: charges = c_null_ptr
    type(c_ptr) :: gl = c_null_ptr
    type(c_ptr) :: gs = c_null_ptr
    real(c_double) :: tolerance = 0
    integer(c_int64_t) :: max_iterations = 0
    integer(c_int64_t) :: memory = 0
    type(c_ptr) :: scratch = c_null_ptr
    integer(c_int64_t) :: start = 0
    logical(c_bool) :: is_single_precision = .false.
    logical(c_bool) :: keep_spurious = .false.
    logical(c_bool) :: portable = .false.
    type(c_ptr) :: nmax = c_null_ptr
    type(c_ptr) :: add = c_null_ptr
    integer(c_int64_t) :: add_count = 0
  end type

  type, bind(C) :: deuteron_axis
    integer(c_int64_t) :: bins = 0
    real(c_double) :: low = 0
    real(c_double) :: high = 0
    integer(c_int32_t) :: spacing = 0
    type(c_ptr) :: edges = c_null_ptr
  end type

  type, bind(C) :: deuteron_sums
    real(c_double) :: bound = 0
    real(c_double) :: quantum = 0
    logical(c_bool) :: is_floating = .false.
  end type

  type, bind(C) :: deuteron_tally_totals
    real(c_double) :: inside = 0
    real(c_double) :: outside = 0
    integer(c_int64_t) :: outside_entries = 0
    integer(c_int64_t) :: nan_entries = 0
  end type

  interface
    function deuteron_host_array(data, element, count) bind(C)
      import
      type(c_ptr), value :: data
      integer(c_int32_t), value :: element
      integer(c_int64_t), value :: count
      type(deuteron_array) :: deuteron_host_array
    end function

    function deuteron_device_array(data, element, count) bind(C)
      import
      type(c_ptr), value :: data
      integer(c_int32_t), value :: element
      integer(c_int64_t), value :: count
      type(deuteron_array) :: deuteron_device_array
    end function

    function deuteron_integer(value) bind(C)
      import
      integer(c_int64_t), value :: value
      type(deuteron_array) :: deuteron_integer
    end function

    function deuteron_real(value) bind(C)
      import
      real(c_double), value :: value
      type(deuteron_array) :: deuteron_real
    end function

    function deuteron_bytes(data, bytes) bind(C)
      import
      type(c_ptr), value :: data
      integer(c_int32_t), value :: bytes
      type(deuteron_array) :: deuteron_bytes
    end function

    function deuteron_array_expect(array, element, rank) bind(C)
      import
      type(deuteron_array), intent(in), optional :: array
      integer(c_int32_t), value :: element
      integer(c_int32_t), value :: rank
      integer(c_int32_t) :: deuteron_array_expect
    end function

    function deuteron_allocate(device, array) bind(C)
      import
      integer(c_int64_t), value :: device
      type(deuteron_array), intent(inout), optional :: array
      integer(c_int32_t) :: deuteron_allocate
    end function

    function deuteron_columns_count(columns, count) bind(C)
      import
      integer(c_int64_t), value :: columns
      integer(c_int64_t), intent(inout), optional :: count
      integer(c_int32_t) :: deuteron_columns_count
    end function

    function deuteron_columns_name(columns, index, name) bind(C)
      import
      integer(c_int64_t), value :: columns
      integer(c_int64_t), value :: index
      type(c_ptr), intent(inout), optional :: name
      integer(c_int32_t) :: deuteron_columns_name
    end function

    function deuteron_columns_get(columns, name, element, array) bind(C)
      import
      integer(c_int64_t), value :: columns
      character(kind=c_char), intent(in), optional :: name(*)
      integer(c_int32_t), value :: element
      type(deuteron_array), intent(inout), optional :: array
      integer(c_int32_t) :: deuteron_columns_get
    end function

    function deuteron_copy(device, from, to) bind(C)
      import
      integer(c_int64_t), value :: device
      type(deuteron_array), intent(in), optional :: from
      type(deuteron_array), intent(in), optional :: to
      integer(c_int32_t) :: deuteron_copy
    end function

    function deuteron_device_open(name, device) bind(C)
      import
      character(kind=c_char), intent(in), optional :: name(*)
      integer(c_int64_t), intent(inout), optional :: device
      integer(c_int32_t) :: deuteron_device_open
    end function

    function deuteron_device_describe(device, facts) bind(C)
      import
      integer(c_int64_t), value :: device
      type(deuteron_device_facts), intent(inout), optional :: facts
      integer(c_int32_t) :: deuteron_device_describe
    end function

    function deuteron_device_set_stream(device, stream) bind(C)
      import
      integer(c_int64_t), value :: device
      type(c_ptr), value :: stream
      integer(c_int32_t) :: deuteron_device_set_stream
    end function

    function deuteron_device_synchronize(device) bind(C)
      import
      integer(c_int64_t), value :: device
      integer(c_int32_t) :: deuteron_device_synchronize
    end function

    function deuteron_set_threads(threads) bind(C)
      import
      integer(c_int32_t), value :: threads
      integer(c_int32_t) :: deuteron_set_threads
    end function

    function deuteron_release(object) bind(C)
      import
      integer(c_int64_t), value :: object
      integer(c_int32_t) :: deuteron_release
    end function

    function deuteron_launch(kernel, grid, arguments, argument_count) bind(C)
      import
      integer(c_int64_t), value :: kernel
      type(deuteron_grid), intent(in), optional :: grid
      type(deuteron_array), intent(in) :: arguments(*)
      integer(c_int64_t), value :: argument_count
      integer(c_int32_t) :: deuteron_launch
    end function

    function deuteron_matrix_describe(matrix, facts) bind(C)
      import
      integer(c_int64_t), value :: matrix
      type(deuteron_matrix_facts), intent(inout), optional :: facts
      integer(c_int32_t) :: deuteron_matrix_describe
    end function

    function deuteron_matrix_apply(matrix, operation, alpha, x, beta, y) bind(C)
      import
      integer(c_int64_t), value :: matrix
      integer(c_int32_t), value :: operation
      type(deuteron_array), intent(in), optional :: alpha
      type(deuteron_array), intent(in), optional :: x
      type(deuteron_array), intent(in), optional :: beta
      type(deuteron_array), intent(in), optional :: y
      integer(c_int32_t) :: deuteron_matrix_apply
    end function

    function deuteron_matrix_product(a, b, product) bind(C)
      import
      integer(c_int64_t), value :: a
      integer(c_int64_t), value :: b
      integer(c_int64_t), intent(inout), optional :: product
      integer(c_int32_t) :: deuteron_matrix_product
    end function

    function deuteron_matrix_add(alpha, a, beta, b, sum) bind(C)
      import
      type(deuteron_array), intent(in), optional :: alpha
      integer(c_int64_t), value :: a
      type(deuteron_array), intent(in), optional :: beta
      integer(c_int64_t), value :: b
      integer(c_int64_t), intent(inout), optional :: sum
      integer(c_int32_t) :: deuteron_matrix_add
    end function

    function deuteron_matrix_transpose(matrix, operation, result) bind(C)
      import
      integer(c_int64_t), value :: matrix
      integer(c_int32_t), value :: operation
      integer(c_int64_t), intent(inout), optional :: result
      integer(c_int32_t) :: deuteron_matrix_transpose
    end function

    function deuteron_matrix_diagonal_blocks(matrix, order, is_inverted, result) bind(C)
      import
      integer(c_int64_t), value :: matrix
      integer(c_int64_t), value :: order
      logical(c_bool), value :: is_inverted
      integer(c_int64_t), intent(inout), optional :: result
      integer(c_int32_t) :: deuteron_matrix_diagonal_blocks
    end function

    function deuteron_matrix_damped(matrix, lambda, result) bind(C)
      import
      integer(c_int64_t), value :: matrix
      real(c_double), value :: lambda
      integer(c_int64_t), intent(inout), optional :: result
      integer(c_int32_t) :: deuteron_matrix_damped
    end function

    function deuteron_matrix_get_pattern(matrix, first_index, offsets, columns) bind(C)
      import
      integer(c_int64_t), value :: matrix
      integer(c_int64_t), value :: first_index
      type(deuteron_array), intent(in), optional :: offsets
      type(deuteron_array), intent(in), optional :: columns
      integer(c_int32_t) :: deuteron_matrix_get_pattern
    end function

    function deuteron_matrix_get_values(matrix, values) bind(C)
      import
      integer(c_int64_t), value :: matrix
      type(deuteron_array), intent(in), optional :: values
      integer(c_int32_t) :: deuteron_matrix_get_values
    end function

    function deuteron_matrix_set_values(matrix, values) bind(C)
      import
      integer(c_int64_t), value :: matrix
      type(deuteron_array), intent(in), optional :: values
      integer(c_int32_t) :: deuteron_matrix_set_values
    end function

    function deuteron_matrix_from_coordinates(device, layout, rows, columns, values, matrix) bind(C)
      import
      integer(c_int64_t), value :: device
      type(deuteron_matrix_layout), intent(in), optional :: layout
      type(deuteron_array), intent(in), optional :: rows
      type(deuteron_array), intent(in), optional :: columns
      type(deuteron_array), intent(in), optional :: values
      integer(c_int64_t), intent(inout), optional :: matrix
      integer(c_int32_t) :: deuteron_matrix_from_coordinates
    end function

    function deuteron_matrix_from_rows(device, layout, offsets, columns, values, matrix) bind(C)
      import
      integer(c_int64_t), value :: device
      type(deuteron_matrix_layout), intent(in), optional :: layout
      type(deuteron_array), intent(in), optional :: offsets
      type(deuteron_array), intent(in), optional :: columns
      type(deuteron_array), intent(in), optional :: values
      integer(c_int64_t), intent(inout), optional :: matrix
      integer(c_int32_t) :: deuteron_matrix_from_rows
    end function

    function deuteron_matrix_read(device, path, element, block_rows, block_columns, matrix) bind(C)
      import
      integer(c_int64_t), value :: device
      character(kind=c_char), intent(in), optional :: path(*)
      integer(c_int32_t), value :: element
      integer(c_int64_t), value :: block_rows
      integer(c_int64_t), value :: block_columns
      integer(c_int64_t), intent(inout), optional :: matrix
      integer(c_int32_t) :: deuteron_matrix_read
    end function

    function deuteron_factors_create(matrix, options, factors) bind(C)
      import
      integer(c_int64_t), value :: matrix
      type(deuteron_factor_options), intent(in), optional :: options
      integer(c_int64_t), intent(inout), optional :: factors
      integer(c_int32_t) :: deuteron_factors_create
    end function

    function deuteron_factors_refactor(factors, matrix) bind(C)
      import
      integer(c_int64_t), value :: factors
      integer(c_int64_t), value :: matrix
      integer(c_int32_t) :: deuteron_factors_refactor
    end function

    function deuteron_factors_solve(factors, b, x) bind(C)
      import
      integer(c_int64_t), value :: factors
      type(deuteron_array), intent(in), optional :: b
      type(deuteron_array), intent(in), optional :: x
      integer(c_int32_t) :: deuteron_factors_solve
    end function

    function deuteron_factors_describe(factors, report) bind(C)
      import
      integer(c_int64_t), value :: factors
      type(deuteron_factor_report), intent(inout), optional :: report
      integer(c_int32_t) :: deuteron_factors_describe
    end function

    function deuteron_matrix_solve(matrix, b, x, options, report) bind(C)
      import
      integer(c_int64_t), value :: matrix
      type(deuteron_array), intent(in), optional :: b
      type(deuteron_array), intent(in), optional :: x
      type(deuteron_solve_options), intent(in), optional :: options
      type(deuteron_solve_report), intent(inout), optional :: report
      integer(c_int32_t) :: deuteron_matrix_solve
    end function

    function deuteron_matrix_least_squares(matrix, b, x, options, report) bind(C)
      import
      integer(c_int64_t), value :: matrix
      type(deuteron_array), intent(in), optional :: b
      type(deuteron_array), intent(in), optional :: x
      type(deuteron_least_squares_options), intent(in), optional :: options
      type(deuteron_solve_report), intent(inout), optional :: report
      integer(c_int32_t) :: deuteron_matrix_least_squares
    end function

    function deuteron_orbit_follow(orbit_case, run, outcome) bind(C)
      import
      type(deuteron_orbit_case), intent(in), optional :: orbit_case
      type(deuteron_run), intent(in), optional :: run
      integer(c_int64_t), intent(inout), optional :: outcome
      integer(c_int32_t) :: deuteron_orbit_follow
    end function

    function deuteron_orbit_load(path, outcome) bind(C)
      import
      character(kind=c_char), intent(in), optional :: path(*)
      integer(c_int64_t), intent(inout), optional :: outcome
      integer(c_int32_t) :: deuteron_orbit_load
    end function

    function deuteron_orbit_save(outcome, path, force) bind(C)
      import
      integer(c_int64_t), value :: outcome
      character(kind=c_char), intent(in), optional :: path(*)
      logical(c_bool), value :: force
      integer(c_int32_t) :: deuteron_orbit_save
    end function

    function deuteron_orbit_warnings(outcome, lines) bind(C)
      import
      integer(c_int64_t), value :: outcome
      type(c_ptr), intent(inout), optional :: lines
      integer(c_int32_t) :: deuteron_orbit_warnings
    end function

    function deuteron_orbit_table(outcome, name, columns) bind(C)
      import
      integer(c_int64_t), value :: outcome
      character(kind=c_char), intent(in), optional :: name(*)
      integer(c_int64_t), intent(inout), optional :: columns
      integer(c_int32_t) :: deuteron_orbit_table
    end function

    function deuteron_pack_create(device, pack) bind(C)
      import
      integer(c_int64_t), value :: device
      integer(c_int64_t), intent(inout), optional :: pack
      integer(c_int32_t) :: deuteron_pack_create
    end function

    function deuteron_pack_add(pack, name, like) bind(C)
      import
      integer(c_int64_t), value :: pack
      character(kind=c_char), intent(in), optional :: name(*)
      type(deuteron_array), intent(in), optional :: like
      integer(c_int32_t) :: deuteron_pack_add
    end function

    function deuteron_pack_array(pack, name, place, array) bind(C)
      import
      integer(c_int64_t), value :: pack
      character(kind=c_char), intent(in), optional :: name(*)
      integer(c_int32_t), value :: place
      type(deuteron_array), intent(inout), optional :: array
      integer(c_int32_t) :: deuteron_pack_array
    end function

    function deuteron_pack_upload(pack) bind(C)
      import
      integer(c_int64_t), value :: pack
      integer(c_int32_t) :: deuteron_pack_upload
    end function

    function deuteron_pack_download(pack) bind(C)
      import
      integer(c_int64_t), value :: pack
      integer(c_int32_t) :: deuteron_pack_download
    end function

    function deuteron_program_create(device, name, source, program) bind(C)
      import
      integer(c_int64_t), value :: device
      character(kind=c_char), intent(in), optional :: name(*)
      character(kind=c_char), intent(in), optional :: source(*)
      integer(c_int64_t), intent(inout), optional :: program
      integer(c_int32_t) :: deuteron_program_create
    end function

    function deuteron_program_read(device, path, program) bind(C)
      import
      integer(c_int64_t), value :: device
      character(kind=c_char), intent(in), optional :: path(*)
      integer(c_int64_t), intent(inout), optional :: program
      integer(c_int32_t) :: deuteron_program_read
    end function

    function deuteron_program_include(program, name, text) bind(C)
      import
      integer(c_int64_t), value :: program
      character(kind=c_char), intent(in), optional :: name(*)
      character(kind=c_char), intent(in), optional :: text(*)
      integer(c_int32_t) :: deuteron_program_include
    end function

    function deuteron_program_option(program, option) bind(C)
      import
      integer(c_int64_t), value :: program
      character(kind=c_char), intent(in), optional :: option(*)
      integer(c_int32_t) :: deuteron_program_option
    end function

    function deuteron_program_check_indices(program, checks) bind(C)
      import
      integer(c_int64_t), value :: program
      logical(c_bool), value :: checks
      integer(c_int32_t) :: deuteron_program_check_indices
    end function

    function deuteron_program_instantiate(program, name) bind(C)
      import
      integer(c_int64_t), value :: program
      character(kind=c_char), intent(in), optional :: name(*)
      integer(c_int32_t) :: deuteron_program_instantiate
    end function

    function deuteron_program_constant(program, name, values) bind(C)
      import
      integer(c_int64_t), value :: program
      character(kind=c_char), intent(in), optional :: name(*)
      type(deuteron_array), intent(in), optional :: values
      integer(c_int32_t) :: deuteron_program_constant
    end function

    function deuteron_program_table(program, name, table) bind(C)
      import
      integer(c_int64_t), value :: program
      character(kind=c_char), intent(in), optional :: name(*)
      integer(c_int64_t), value :: table
      integer(c_int32_t) :: deuteron_program_table
    end function

    function deuteron_program_bind(program, name, array) bind(C)
      import
      integer(c_int64_t), value :: program
      character(kind=c_char), intent(in), optional :: name(*)
      type(deuteron_array), intent(in), optional :: array
      integer(c_int32_t) :: deuteron_program_bind
    end function

    function deuteron_program_pack(program, pack) bind(C)
      import
      integer(c_int64_t), value :: program
      integer(c_int64_t), value :: pack
      integer(c_int32_t) :: deuteron_program_pack
    end function

    function deuteron_program_tally(program, name, tally) bind(C)
      import
      integer(c_int64_t), value :: program
      character(kind=c_char), intent(in), optional :: name(*)
      integer(c_int64_t), value :: tally
      integer(c_int32_t) :: deuteron_program_tally
    end function

    function deuteron_program_placement(program, name, memory) bind(C)
      import
      integer(c_int64_t), value :: program
      character(kind=c_char), intent(in), optional :: name(*)
      type(c_ptr), intent(inout), optional :: memory
      integer(c_int32_t) :: deuteron_program_placement
    end function

    function deuteron_program_kernel(program, name, kernel) bind(C)
      import
      integer(c_int64_t), value :: program
      character(kind=c_char), intent(in), optional :: name(*)
      integer(c_int64_t), intent(inout), optional :: kernel
      integer(c_int32_t) :: deuteron_program_kernel
    end function

    function deuteron_ranks_create(transport, ranks) bind(C)
      import
      type(deuteron_transport), intent(in), optional :: transport
      integer(c_int64_t), intent(inout), optional :: ranks
      integer(c_int32_t) :: deuteron_ranks_create
    end function

    function deuteron_ranks_device(ranks, device) bind(C)
      import
      integer(c_int64_t), value :: ranks
      integer(c_int64_t), intent(inout), optional :: device
      integer(c_int32_t) :: deuteron_ranks_device
    end function

    function deuteron_shell_load(path, device, ranks, solution) bind(C)
      import
      character(kind=c_char), intent(in), optional :: path(*)
      integer(c_int64_t), value :: device
      integer(c_int64_t), value :: ranks
      integer(c_int64_t), intent(inout), optional :: solution
      integer(c_int32_t) :: deuteron_shell_load
    end function

    function deuteron_shell_save(solution, path, force) bind(C)
      import
      integer(c_int64_t), value :: solution
      character(kind=c_char), intent(in), optional :: path(*)
      logical(c_bool), value :: force
      integer(c_int32_t) :: deuteron_shell_save
    end function

    function deuteron_shell_warnings(solution, lines) bind(C)
      import
      integer(c_int64_t), value :: solution
      type(c_ptr), intent(inout), optional :: lines
      integer(c_int32_t) :: deuteron_shell_warnings
    end function

    function deuteron_shell_levels(solution, columns) bind(C)
      import
      integer(c_int64_t), value :: solution
      integer(c_int64_t), intent(inout), optional :: columns
      integer(c_int32_t) :: deuteron_shell_levels
    end function

    function deuteron_shell_transitions(from, to, operators, quenching, columns) bind(C)
      import
      integer(c_int64_t), value :: from
      integer(c_int64_t), value :: to
      character(kind=c_char), intent(in), optional :: operators(*)
      real(c_double), value :: quenching
      integer(c_int64_t), intent(inout), optional :: columns
      integer(c_int32_t) :: deuteron_shell_transitions
    end function

    function deuteron_shell_lifetimes(from, to, operators, columns) bind(C)
      import
      integer(c_int64_t), value :: from
      integer(c_int64_t), value :: to
      character(kind=c_char), intent(in), optional :: operators(*)
      integer(c_int64_t), intent(inout), optional :: columns
      integer(c_int32_t) :: deuteron_shell_lifetimes
    end function

    function deuteron_shell_densities(from, to, rank, columns) bind(C)
      import
      integer(c_int64_t), value :: from
      integer(c_int64_t), value :: to
      integer(c_int32_t), value :: rank
      integer(c_int64_t), intent(inout), optional :: columns
      integer(c_int32_t) :: deuteron_shell_densities
    end function

    function deuteron_shell_radii(solution, columns) bind(C)
      import
      integer(c_int64_t), value :: solution
      integer(c_int64_t), intent(inout), optional :: columns
      integer(c_int32_t) :: deuteron_shell_radii
    end function

    function deuteron_shell_excitation_weights(solution, columns) bind(C)
      import
      integer(c_int64_t), value :: solution
      integer(c_int64_t), intent(inout), optional :: columns
      integer(c_int32_t) :: deuteron_shell_excitation_weights
    end function

    function deuteron_shell_spectroscopic_factors(heavier, lighter, columns) bind(C)
      import
      integer(c_int64_t), value :: heavier
      integer(c_int64_t), value :: lighter
      integer(c_int64_t), intent(inout), optional :: columns
      integer(c_int32_t) :: deuteron_shell_spectroscopic_factors
    end function

    function deuteron_shell_solve(nucleus, interaction, options, run, solution) bind(C)
      import
      character(kind=c_char), intent(in), optional :: nucleus(*)
      character(kind=c_char), intent(in), optional :: interaction(*)
      type(deuteron_shell_options), intent(in), optional :: options
      type(deuteron_run), intent(in), optional :: run
      integer(c_int64_t), intent(inout), optional :: solution
      integer(c_int32_t) :: deuteron_shell_solve
    end function

    function deuteron_message() bind(C)
      import
      type(c_ptr) :: deuteron_message
    end function

    function deuteron_version() bind(C)
      import
      type(c_ptr) :: deuteron_version
    end function

    function deuteron_table_create(values, table) bind(C)
      import
      type(deuteron_array), intent(in), optional :: values
      integer(c_int64_t), intent(inout), optional :: table
      integer(c_int32_t) :: deuteron_table_create
    end function

    function deuteron_table_set(table, values) bind(C)
      import
      integer(c_int64_t), value :: table
      type(deuteron_array), intent(in), optional :: values
      integer(c_int32_t) :: deuteron_table_set
    end function

    function deuteron_tally_create(device, axes, axis_count, sums, tally) bind(C)
      import
      integer(c_int64_t), value :: device
      type(deuteron_axis), intent(in) :: axes(*)
      integer(c_int64_t), value :: axis_count
      type(deuteron_sums), intent(in), optional :: sums
      integer(c_int64_t), intent(inout), optional :: tally
      integer(c_int32_t) :: deuteron_tally_create
    end function

    function deuteron_tally_fill(tally, coordinates, axis_count, scores) bind(C)
      import
      integer(c_int64_t), value :: tally
      type(deuteron_array), intent(in) :: coordinates(*)
      integer(c_int64_t), value :: axis_count
      type(deuteron_array), intent(in), optional :: scores
      integer(c_int32_t) :: deuteron_tally_fill
    end function

    function deuteron_tally_scorer(tally, place, scorer) bind(C)
      import
      integer(c_int64_t), value :: tally
      integer(c_int32_t), value :: place
      type(c_ptr), value :: scorer
      integer(c_int32_t) :: deuteron_tally_scorer
    end function

    function deuteron_tally_values(tally, values) bind(C)
      import
      integer(c_int64_t), value :: tally
      type(deuteron_array), intent(in), optional :: values
      integer(c_int32_t) :: deuteron_tally_values
    end function

    function deuteron_tally_report(tally, totals) bind(C)
      import
      integer(c_int64_t), value :: tally
      type(deuteron_tally_totals), intent(inout), optional :: totals
      integer(c_int32_t) :: deuteron_tally_report
    end function

    function deuteron_tally_clear(tally) bind(C)
      import
      integer(c_int64_t), value :: tally
      integer(c_int32_t) :: deuteron_tally_clear
    end function

    function deuteron_tally_merge(tally, other) bind(C)
      import
      integer(c_int64_t), value :: tally
      integer(c_int64_t), value :: other
      integer(c_int32_t) :: deuteron_tally_merge
    end function

    function deuteron_tally_merge_ranks(tally, ranks) bind(C)
      import
      integer(c_int64_t), value :: tally
      integer(c_int64_t), value :: ranks
      integer(c_int32_t) :: deuteron_tally_merge_ranks
    end function

    function deuteron_atomic_update(word, update, operand) bind(C)
      import
      integer(c_int64_t), intent(inout), optional :: word
      integer(c_int32_t), value :: update
      integer(c_int64_t), value :: operand
      integer(c_int64_t) :: deuteron_atomic_update
    end function
  end interface
end module
