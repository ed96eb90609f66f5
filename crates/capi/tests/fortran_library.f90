! The Fortran module, against Fortran's own arithmetic.
program fortran_library
  use, intrinsic :: iso_c_binding, only: c_loc, c_sizeof, c_double, c_int
  use, intrinsic :: iso_fortran_env, only: int64, sp => real32, dp => real64
  use deuteron
  implicit none
  type(dt_device) :: device
  character(32) :: name
  integer :: stat

  call get_command_argument(1, name)
  call dt_open(device, name)
  call kernels()
  call matrices()
  call solvers()
  call runs()
  call dt_release(device)
  call dt_synchronize(device, stat)
  call expect(DEUTERON_BAD_HANDLE, 'is null')
  print '(a)', 'checks passed'

contains

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what
  end subroutine

  subroutine expect(status, cause)
    integer, intent(in) :: status
    character(*), intent(in) :: cause
    if (stat /= status .or. index(dt_message(), cause) == 0) error stop 'expected '//cause//', not: '//dt_message()
  end subroutine

  subroutine kernels()
    type, bind(C) :: line
      real(c_double) :: slope
      integer(c_int) :: offset
    end type
    type :: pair
      real(sp) :: first = 0, second = -1
    end type
    character(*), parameter :: source = 'struct Line { double slope; int offset; };'// &
      '__global__ void mark(Array<float, 3> a, Array<const int> b, Line line, double2 z, bool flag, long n) {'// &
      '  const int i = a.lower(0) + threadIdx.x, j = a.lower(1) + threadIdx.y, k = a.lower(2) + blockIdx.x;'// &
      '  a(i, j, k) = i + line.slope * j + 100 * k + b(-7) + line.offset + z.y + flag + n + c[0][1] + t[2] + kept(3, 0);'// &
      '}'
    type(dt_program) :: program
    type(dt_kernel) :: mark
    type(dt_table) :: table
    type(dt_pack) :: pack
    type(deuteron_array) :: kept, other, others(5)
    type(pair), target :: pairs(2, 1, 1)
    type(line), target :: lines(4)
    type(line), target :: own
    real(sp), target :: a(-2:1, 0:2, 5:6)
    real(sp), pointer :: part(:, :, :), flat(:)
    integer, allocatable, target :: b(:)
    real(dp) :: back(2, 2)
    integer :: i, j, k

    a = 0
    back = 0
    own = line(10, 1000)
    lines = line(0, 7)
    call dt_allocate(device, other, DEUTERON_FLOAT64, [4])
    allocate (b(-7:-6), source=[2000, 0])
    call dt_table_create(table, [0, 0, 1])
    call dt_allocate(device, kept, DEUTERON_FLOAT64, [2, 2], lower=[2, 0])
    call dt_copy(device, reshape([0.0_dp, 0.5_dp, 0.0_dp, 0.0_dp], [2, 2]), kept)
    call dt_program_create(program, device, source)
    call dt_constant(program, 'c', reshape([0, 0, 20000, 0], [2, 2]))
    call dt_use_table(program, 't', table)
    call dt_use_array(program, 'kept', kept)
    call dt_check_indices(program)
    call dt_compile(mark, program, 'mark')
    call dt_table_set(table, [0, 0, 40000])

    others = [dt_array(b), dt_struct(c_loc(own), c_sizeof(own)), dt_value((0.0_dp, 4000.0_dp)), dt_value(.true.), dt_value(-1)]
    call dt_launch(mark, [2], [4, 3], [dt_array(a), others])
    do concurrent(i=-2:1, j=0:2, k=5:6)
      a(i, j, k) = a(i, j, k) - real(i + 10*j + 100*k, sp)
    end do
    call check(maxval(abs(a - 67000.5)) <= 0, 'a kernel indexes as Fortran does')
    call dt_copy(device, kept, back)
    call check(abs(back(2, 1) - 0.5) <= 0, 'a copy back')

    ! A section, and a component, of which the rest must stay as it is.
    a = 0
    part => a(::2, :, :)
    call dt_launch(mark, 1, 2, [dt_array(part), others])
    call check(abs(a(0, 0, 5) - 67112.5) <= 0 .and. count(a > 0) == 2, 'a section')
    call dt_launch(mark, 1, 2, [dt_array(pairs%first), others])
    call check(all(pairs%first > 67000) .and. all(pairs%second < 0), 'a component')
    call dt_copy(device, [1.0_dp, 2.0_dp, 3.0_dp, 4.0_dp], other)
    call dt_copy(device, other, lines%slope)
    call check(all(nint(lines%slope) == [1, 2, 3, 4]) .and. all(lines%offset == 7), 'a copy into a component')
    part => a(1:-2:-1, :, :)
    call dt_launch(mark, 1, 1, [dt_array(part), others], stat=stat)
    call expect(DEUTERON_BAD_INPUT, 'positive')
    call dt_launch(mark, [2], [5, 3], [dt_array(a), others], stat=stat)
    call expect(DEUTERON_BAD_INDEX, 'with 2')

    call dt_pack_create(pack, device)
    call dt_pack_add(pack, 'p', DEUTERON_FLOAT32, [1, 2, 1], lower=[3, -1, 0])
    call dt_pack_pointer(pack, 'p', flat, stat)
    call expect(DEUTERON_BAD_INPUT, 'rank 3')
    call check(.not. associated(flat), 'no pointer after a failure')
    call dt_pack_pointer(pack, 'p', part)
    call dt_launch(mark, [1], [1, 2], [dt_pack_array(pack, 'p'), others])
    call dt_download(pack)
    call check(abs(part(3, -1, 0) - 66993.5) <= 0 .and. all(lbound(part) == [3, -1, 0]), 'a pack keeps its bounds')
    call dt_release(kept)
  end subroutine

  subroutine matrices()
    type(dt_matrix) :: a, transposed, normal, shifted, identity
    type(deuteron_matrix_facts) :: facts
    real(dp) :: blocks(2, 3, 3), dense(4, 6), x(6, 2), y(8, 2), back(2, 3, 3), b(4), solution(4)
    integer(int64), allocatable :: offsets(:), columns(:)
    integer :: i

    blocks = reshape([(real(mod(i*i, 11), dp), i=1, 18)], shape(blocks))
    dense = 0
    dense(1:2, 1:3) = blocks(:, :, 1)
    dense(1:2, 4:6) = blocks(:, :, 2)
    dense(3:4, 4:6) = blocks(:, :, 3)
    call dt_matrix_from_coordinates(a, device, [4, 6], rows=[1, 1, 2], columns=[1, 2, 2], values=blocks)

    x = reshape([(real(i, dp), i=1, 12)], shape(x))
    y = 1
    call dt_apply(a, x, y(::2, :), alpha=2.0_dp, beta=-1.0_dp)
    call check(maxval(abs(y(::2, :) - 2*matmul(dense, x) + 1)) <= 0 .and. maxval(abs(y(2::2, :) - 1)) <= 0, 'two vectors')
    call dt_apply(a, y(1:4, 1), x(:, 1), operation=DEUTERON_TRANSPOSED)
    call check(maxval(abs(x(:, 1) - matmul(y(1:4, 1), dense))) <= 0, 'the transpose')

    back = 0
    call dt_set_values(a, 3*blocks)
    call dt_get_values(a, back)
    call dt_get_pattern(a, offsets, columns)
    call check(maxval(abs(back - 3*blocks)) <= 0 .and. all(offsets == [1, 3, 4]) .and. all(columns == [1, 2, 2]), 'its arrays')
    dense = 3*dense

    call dt_transpose(transposed, a)
    call dt_product(normal, a, transposed)
    call dt_matrix_from_rows(identity, device, [4, 4], [1, 2, 3, 4, 5], [1, 2, 3, 4], [(1.0_dp, i=1, 4)], block=[2, 2])
    call dt_add(shifted, normal, identity, beta=dt_value(5))
    facts = dt_describe(shifted)
    call check(all(facts%block_shape == 2) .and. facts%block_count == 4, 'a product of blocks')
    b = [1, 2, 3, 4]
    solution = 0
    call dt_solve(shifted, b, solution, tolerance=1e-10_dp, method='cg')
    call check(norm2(matmul(dense, matmul(solution, dense)) + 5*solution - b) < 1e-6_dp, 'a solve')
    call dt_product(normal, a, a, stat)
    call expect(DEUTERON_BAD_INPUT, 'multiply')
  end subroutine

  subroutine solvers()
    type(dt_matrix) :: a, tall, damped, blocks, inverse
    type(dt_factors) :: factors
    type(deuteron_solve_report) :: report
    type(deuteron_factor_report) :: facts
    real(dp), parameter :: dense(3, 3) = reshape([0, 1, 1, 1, 2, 0, 1, 0, 3], [3, 3])
    real(dp), parameter :: exact(3, 2) = reshape([1, 2, 3, -4, 0, 1], [3, 2])
    real(dp) :: b(3, 2), x(3, 2), fit(1, 2)

    call dt_matrix_from_rows(a, device, [3, 3], [1, 3, 5, 7], [2, 3, 1, 2, 1, 3], [1, 1, 1, 2, 1, 3]*1.0_dp, block=[1, 1])
    b = matmul(dense, exact)
    call dt_solve(a, b, x, fill=0, report=report)
    call check(maxval(abs(x - exact)) < 1e-7_dp .and. report%factors%deferred_rows == 1, 'two columns at a saddle point')
    call dt_damped(damped, a, 1.0_dp)
    call dt_factor(factors, damped, fill=1)
    call dt_damped(damped, a, 0.0_dp)
    call dt_refactor(factors, damped)
    call dt_substitute(factors, b(:, 2), x(:, 1))
    facts = dt_describe(factors)
    call check(maxval(abs(x(:, 1) - exact(:, 2))) < 1e-12_dp .and. facts%fill == 1, 'factors')
    call dt_diagonal_blocks(blocks, a, 3)
    call dt_block_jacobi(inverse, blocks)
    call dt_solve(a, b, x, inverse=inverse, report=report)
    call check(report%preconditioner == DEUTERON_OWN_PRECONDITIONER .and. report%iterations <= 4, 'an inverse')

    call dt_matrix_from_rows(tall, device, [3, 1], [1, 2, 3, 4], [1, 1, 1], [1, 1, 1]*1.0_dp)
    call dt_least_squares(tall, exact, fit, damping=1.0_dp)
    call check(maxval(abs(fit(1, :) - sum(exact, 1)/4)) < 1e-8_dp, 'least squares')
  end subroutine

  subroutine runs()
    type(dt_solution) :: oxygen
    type(dt_outcome) :: outcome
    type(dt_columns) :: table
    type(dt_run) :: run
    real(dp), allocatable :: energies(:), occupations(:), weights(:)
    integer(int64), allocatable :: two_j(:)
    character(:), allocatable, save :: operators(:)

    run%device = device
    run%out = 'fortran_'//trim(name)//'.npz'
    run%force = .true.
    call dt_shell_solve(oxygen, 'O18', levels='0+:1,2+:2', run=run)
    call dt_release(oxygen)
    call dt_shell_load(oxygen, run%out)
    call dt_levels(table, oxygen)
    call dt_column(table, 'energy', energies)
    call dt_column(table, 'two_j', two_j)
    call dt_column(table, 'occupations', occupations)
    call check(all(two_j == [0, 4, 4]) .and. energies(1) < energies(2) .and. abs(sum(occupations) - 6) < 1e-9_dp, 'levels')
    call dt_column(table, 'two_j', energies, stat)
    call expect(DEUTERON_BAD_INPUT, 'holds int64')
    call dt_transitions(table, oxygen, 'E2')
    call dt_column(table, 'op', operators)
    call check(size(operators) > 0 .and. all(operators == 'E2'), 'transitions')
    call dt_excitation_weights(table, oxygen)
    call dt_column(table, 'hw', weights)
    call check(abs(sum(weights) - 3) < 1e-9_dp, 'weights of quanta')
    call dt_radii(table, oxygen, stat)
    call expect(DEUTERON_BAD_INPUT, 'core')
    call dt_orbit_follow(outcome, text='markers = 3', stat=stat)
    call expect(DEUTERON_BAD_INPUT, 'markers')
  end subroutine
end program
