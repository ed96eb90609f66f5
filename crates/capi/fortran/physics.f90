! Runs of the shell model and of orbits, and their tables.
module deuteron_physics
  use deuteron_handles
  implicit none

  ! Where a long run works, and its files, as the command's options of these names. An empty `resume` goes on from the
  ! later of the run's own files, if there is any.
  type :: dt_run
    type(dt_device) :: device = dt_device()
    type(dt_ranks) :: ranks = dt_ranks()
    character(:), allocatable :: out, checkpoint, resume
    real(c_double) :: checkpoint_interval = 0
    logical :: force = .false.
  end type

  type :: kept
    character(kind=c_char), allocatable :: text(:)
  end type

  ! call dt_column(columns, "energy", values) allocates the values. One of several axes comes flat, its last fastest.
  interface dt_column
    module procedure numbers, integers, flags, texts
  end interface

contains

  function run_of(run, store) result(own)
    type(dt_run), intent(in), optional :: run
    type(kept), intent(inout), target :: store(3)
    type(deuteron_run) :: own
    own = deuteron_run()
    if (.not. present(run)) return
    own = deuteron_run(run%device%handle, run%ranks%handle, checkpoint_interval=run%checkpoint_interval, force=run%force)
    if (allocated(run%out)) own%out = kept_text(run%out, store(1)%text)
    if (allocated(run%checkpoint)) own%checkpoint = kept_text(run%checkpoint, store(2)%text)
    if (allocated(run%resume)) own%resume = kept_text(run%resume, store(3)%text)
  end function

  ! The options are those of `deuteron shell solve`. `options` has the rarer ones, as C has them.
  subroutine dt_shell_solve(solution, nucleus, interaction, states, levels, j, parity, hw, tolerance, beta_cm, options, &
                            run, stat, nmax, hbar_omega)
    type(dt_solution), intent(out) :: solution
    character(*), intent(in) :: nucleus
    character(*), intent(in), optional :: interaction, levels, j, parity
    integer, intent(in), optional :: states, hw(2), nmax
    real(c_double), intent(in), optional :: tolerance
    real(c_double), intent(in), optional, target :: beta_cm, hbar_omega
    type(deuteron_shell_options), intent(in), optional :: options
    type(dt_run), intent(in), optional :: run
    integer, intent(out), optional :: stat
    type(kept), target :: store(7)
    type(deuteron_shell_options) :: own
    integer(c_int32_t), target :: quanta(2), most_quanta
    if (present(options)) own = options
    if (present(states)) own%states = states
    if (present(levels)) own%levels = kept_text(levels, store(4)%text)
    if (present(j)) own%j = kept_text(j, store(5)%text)
    if (present(parity)) own%parity = kept_text(parity, store(6)%text)
    if (present(tolerance)) own%tolerance = tolerance
    if (present(beta_cm)) own%beta_cm = c_loc(beta_cm)
    if (present(hbar_omega)) own%hbar_omega = c_loc(hbar_omega)
    if (present(nmax)) then
      most_quanta = nmax
      own%nmax = c_loc(most_quanta)
    end if
    if (present(hw)) then
      quanta = hw
      own%hw = c_loc(quanta)
    end if
    if (present(interaction)) then
      call check(deuteron_shell_solve(to_c(nucleus), to_c(interaction), own, run_of(run, store(:3)), solution%handle), stat)
    else
      call check(deuteron_shell_solve(to_c(nucleus), options=own, run=run_of(run, store(:3)), solution=solution%handle), stat)
    end if
  end subroutine

  ! Of `run`, it uses the device and the ranks.
  subroutine dt_shell_load(solution, path, run, stat)
    type(dt_solution), intent(out) :: solution
    character(*), intent(in) :: path
    type(dt_run), intent(in), optional :: run
    integer, intent(out), optional :: stat
    type(dt_run) :: own
    if (present(run)) own = run
    call check(deuteron_shell_load(to_c(path), own%device%handle, own%ranks%handle, solution%handle), stat)
  end subroutine

  subroutine dt_levels(columns, solution, stat)
    type(dt_columns), intent(out) :: columns
    type(dt_solution), intent(in) :: solution
    integer, intent(out), optional :: stat
    call check(deuteron_shell_levels(solution%handle, columns%handle), stat)
  end subroutine

  integer(c_int64_t) function handle_or_none(solution)
    type(dt_solution), intent(in), optional :: solution
    handle_or_none = 0
    if (present(solution)) handle_or_none = solution%handle
  end function

  ! For operators such as "E2,M1".
  subroutine dt_transitions(columns, from, operators, to, quenching, stat)
    type(dt_columns), intent(out) :: columns
    type(dt_solution), intent(in) :: from
    character(*), intent(in) :: operators
    type(dt_solution), intent(in), optional :: to
    real(c_double), intent(in), optional :: quenching
    integer, intent(out), optional :: stat
    real(c_double) :: factor
    factor = 1
    if (present(quenching)) factor = quenching
    call check(deuteron_shell_transitions(from%handle, handle_or_none(to), to_c(operators), factor, columns%handle), stat)
  end subroutine

  subroutine dt_lifetimes(columns, from, operators, to, stat)
    type(dt_columns), intent(out) :: columns
    type(dt_solution), intent(in) :: from
    character(*), intent(in) :: operators
    type(dt_solution), intent(in), optional :: to
    integer, intent(out), optional :: stat
    call check(deuteron_shell_lifetimes(from%handle, handle_or_none(to), to_c(operators), columns%handle), stat)
  end subroutine

  subroutine dt_densities(columns, from, rank, to, stat)
    type(dt_columns), intent(out) :: columns
    type(dt_solution), intent(in) :: from
    integer, intent(in) :: rank
    type(dt_solution), intent(in), optional :: to
    integer, intent(out), optional :: stat
    call check(deuteron_shell_densities(from%handle, handle_or_none(to), int(rank, c_int32_t), columns%handle), stat)
  end subroutine

  subroutine dt_radii(columns, solution, stat)
    type(dt_columns), intent(out) :: columns
    type(dt_solution), intent(in) :: solution
    integer, intent(out), optional :: stat
    call check(deuteron_shell_radii(solution%handle, columns%handle), stat)
  end subroutine

  subroutine dt_excitation_weights(columns, solution, stat)
    type(dt_columns), intent(out) :: columns
    type(dt_solution), intent(in) :: solution
    integer, intent(out), optional :: stat
    call check(deuteron_shell_excitation_weights(solution%handle, columns%handle), stat)
  end subroutine

  subroutine dt_spectroscopic_factors(columns, heavier, lighter, stat)
    type(dt_columns), intent(out) :: columns
    type(dt_solution), intent(in) :: heavier, lighter
    integer, intent(out), optional :: stat
    call check(deuteron_shell_spectroscopic_factors(heavier%handle, lighter%handle, columns%handle), stat)
  end subroutine

  ! A case from a TOML file or from its text; with neither, the built-in one.
  subroutine dt_orbit_follow(outcome, path, text, run, stat)
    type(dt_outcome), intent(out) :: outcome
    character(*), intent(in), optional :: path, text
    type(dt_run), intent(in), optional :: run
    integer, intent(out), optional :: stat
    type(kept), target :: store(5)
    type(deuteron_orbit_case) :: described
    described%path = kept_text(path, store(4)%text)
    described%text = kept_text(text, store(5)%text)
    call check(deuteron_orbit_follow(described, run_of(run, store(:3)), outcome%handle), stat)
  end subroutine

  subroutine dt_orbit_load(outcome, path, stat)
    type(dt_outcome), intent(out) :: outcome
    character(*), intent(in) :: path
    integer, intent(out), optional :: stat
    call check(deuteron_orbit_load(to_c(path), outcome%handle), stat)
  end subroutine

  ! Such as "summary", "distribution" or "end_states".
  subroutine dt_orbit_table(columns, outcome, name, stat)
    type(dt_columns), intent(out) :: columns
    type(dt_outcome), intent(in) :: outcome
    character(*), intent(in) :: name
    integer, intent(out), optional :: stat
    call check(deuteron_orbit_table(outcome%handle, to_c(name), columns%handle), stat)
  end subroutine

  ! Stores a solution or an outcome. Without `force` it replaces no file.
  subroutine dt_save(result, path, force, stat)
    class(dt_handle), intent(in) :: result
    character(*), intent(in) :: path
    logical, intent(in), optional :: force
    integer, intent(out), optional :: stat
    select type (result)
    type is (dt_outcome)
      call check(deuteron_orbit_save(result%handle, to_c(path), is_set(force)), stat)
    class default
      call check(deuteron_shell_save(result%handle, to_c(path), is_set(force)), stat)
    end select
  end subroutine

  ! What the command would have warned of for a solution or an outcome, a line each.
  function dt_warnings(result, stat) result(lines)
    class(dt_handle), intent(in) :: result
    integer, intent(out), optional :: stat
    character(:), allocatable :: lines
    type(c_ptr) :: address
    address = c_null_ptr
    select type (result)
    type is (dt_outcome)
      call check(deuteron_orbit_warnings(result%handle, address), stat)
    class default
      call check(deuteron_shell_warnings(result%handle, address), stat)
    end select
    lines = from_c(address)
  end function

  ! The address and the length of a column; after a failure, no length.
  subroutine find(columns, name, element, address, length, stat)
    type(dt_columns), intent(in) :: columns
    character(*), intent(in) :: name
    integer(c_int32_t), intent(in) :: element
    type(c_ptr), intent(out) :: address
    integer(c_int64_t), intent(out) :: length(1)
    integer, intent(out), optional :: stat
    type(deuteron_array) :: array
    ! `c_f_pointer` must not be given a null address.
    integer(c_int64_t), target, save :: nothing(1)
    array = deuteron_array(data=c_loc(nothing), rank=1)
    call check(deuteron_columns_get(columns%handle, to_c(name), element, array), stat)
    address = array%data
    length = product(array%shape(:array%rank))
  end subroutine

  subroutine numbers(columns, name, values, stat)
    type(dt_columns), intent(in) :: columns
    character(*), intent(in) :: name
    real(c_double), allocatable, intent(out) :: values(:)
    integer, intent(out), optional :: stat
    real(c_double), pointer :: held(:)
    type(c_ptr) :: address
    integer(c_int64_t) :: length(1)
    call find(columns, name, DEUTERON_FLOAT64, address, length, stat)
    call c_f_pointer(address, held, length)
    values = held
  end subroutine

  subroutine integers(columns, name, values, stat)
    type(dt_columns), intent(in) :: columns
    character(*), intent(in) :: name
    integer(c_int64_t), allocatable, intent(out) :: values(:)
    integer, intent(out), optional :: stat
    integer(c_int64_t), pointer :: held(:)
    type(c_ptr) :: address
    integer(c_int64_t) :: length(1)
    call find(columns, name, DEUTERON_INT64, address, length, stat)
    call c_f_pointer(address, held, length)
    values = held
  end subroutine

  subroutine flags(columns, name, values, stat)
    type(dt_columns), intent(in) :: columns
    character(*), intent(in) :: name
    logical, allocatable, intent(out) :: values(:)
    integer, intent(out), optional :: stat
    logical(c_bool), pointer :: held(:)
    type(c_ptr) :: address
    integer(c_int64_t) :: length(1)
    call find(columns, name, DEUTERON_BOOL, address, length, stat)
    call c_f_pointer(address, held, length)
    values = held
  end subroutine

  subroutine texts(columns, name, values, stat)
    type(dt_columns), intent(in) :: columns
    character(*), intent(in) :: name
    character(:), allocatable, intent(out) :: values(:)
    integer, intent(out), optional :: stat
    type(c_ptr), pointer :: held(:)
    type(c_ptr) :: address
    integer(c_int64_t) :: length(1), row
    integer :: longest
    call find(columns, name, DEUTERON_STRING, address, length, stat)
    call c_f_pointer(address, held, length)
    longest = 0
    do row = 1, length(1)
      longest = max(longest, len(from_c(held(row))))
    end do
    allocate (character(longest) :: values(length(1)))
    do row = 1, length(1)
      values(row) = from_c(held(row))
    end do
  end subroutine
end module
