! Histograms that any number of threads add into.
module deuteron_tally
  use deuteron_runtime
  use deuteron_scoring
  use deuteron_arrays_of_float64, only: reals => plain_float64
  implicit none

  type :: dt_axis
    type(deuteron_axis) :: spacing
    real(c_double), allocatable :: edges(:)
  end type

  interface dt_fill
    module procedure fill_described, fill_one_axis, fill_by_columns
  end interface

contains

  type(dt_axis) function dt_uniform(bins, low, high)
    integer, intent(in) :: bins
    real(c_double), intent(in) :: low, high
    dt_uniform%spacing = deuteron_axis(bins, low, high, DEUTERON_UNIFORM)
  end function

  type(dt_axis) function dt_periodic(bins, low, high)
    integer, intent(in) :: bins
    real(c_double), intent(in) :: low, high
    dt_periodic%spacing = deuteron_axis(bins, low, high, DEUTERON_PERIODIC)
  end function

  type(dt_axis) function dt_logarithmic(bins, low, high)
    integer, intent(in) :: bins
    real(c_double), intent(in) :: low, high
    dt_logarithmic%spacing = deuteron_axis(bins, low, high, DEUTERON_LOGARITHMIC)
  end function

  type(dt_axis) function dt_edges(edges)
    real(c_double), intent(in) :: edges(:)
    dt_edges%spacing = deuteron_axis(max(size(edges) - 1, 0))
    if (size(edges) > 0) allocate (dt_edges%edges, source=edges)
  end function

  ! Give one of `bound`, which no sum may exceed; `quantum`, to which each score is rounded; and `floating`.
  subroutine dt_tally_create(tally, device, axes, bound, quantum, floating, stat)
    type(dt_tally), intent(out) :: tally
    type(dt_device), intent(in) :: device
    type(dt_axis), intent(in), target :: axes(:)
    real(c_double), intent(in), optional :: bound, quantum
    logical, intent(in), optional :: floating
    integer, intent(out), optional :: stat
    type(deuteron_axis) :: spacings(size(axes))
    type(deuteron_sums) :: sums
    integer :: i
    do i = 1, size(axes)
      spacings(i) = axes(i)%spacing
      if (allocated(axes(i)%edges)) spacings(i)%edges = c_loc(axes(i)%edges)
    end do
    sums = deuteron_sums(is_floating=is_set(floating))
    if (present(bound)) sums%bound = bound
    if (present(quantum)) sums%quantum = quantum
    call check(deuteron_tally_create(device%handle, spacings, size(axes, kind=c_int64_t), sums, tally%handle), stat)
  end subroutine

  ! One array for each axis. Without scores, each entry counts 1.
  subroutine fill_described(tally, coordinates, scores, stat)
    type(dt_tally), intent(in) :: tally
    type(deuteron_array), intent(in), contiguous :: coordinates(:)
    type(deuteron_array), intent(in), optional :: scores
    integer, intent(out), optional :: stat
    call check(deuteron_tally_fill(tally%handle, coordinates, size(coordinates, kind=c_int64_t), scores), stat)
  end subroutine

  subroutine fill_one_axis(tally, coordinates, scores, stat)
    type(dt_tally), intent(in) :: tally
    real(c_double), intent(in), contiguous, target :: coordinates(:)
    real(c_double), intent(in), optional :: scores(:)
    integer, intent(out), optional :: stat
    real(c_double), pointer, contiguous :: column(:, :)
    column(1:size(coordinates, kind=c_int64_t), 1:1) => coordinates
    call fill_by_columns(tally, column, scores, stat)
  end subroutine

  ! coordinates(entry, axis)
  subroutine fill_by_columns(tally, coordinates, scores, stat)
    type(dt_tally), intent(in) :: tally
    real(c_double), intent(in), contiguous, target :: coordinates(:, :)
    real(c_double), intent(in), optional :: scores(:)
    integer, intent(out), optional :: stat
    integer :: axis
    type(deuteron_array) :: columns(size(coordinates, 2))
    do axis = 1, size(columns)
      columns(axis) = reals(coordinates(:, axis))
    end do
    if (present(scores)) then
      call with_scores(scores)
    else
      call fill_described(tally, columns, stat=stat)
    end if
  contains
    subroutine with_scores(dense)
      real(c_double), intent(in), contiguous, target :: dense(:)
      call fill_described(tally, columns, reals(dense), stat)
    end subroutine
  end subroutine

  ! The sums, as values(i, j, ...) for bin i of the first axis, and so on. It fails if any is wrong.
  subroutine dt_tally_values(tally, values, stat)
    type(dt_tally), intent(in) :: tally
    real(c_double), intent(inout), contiguous, target :: values(..)
    integer, intent(out), optional :: stat
    call check(deuteron_tally_values(tally%handle, reals(values)), stat)
  end subroutine

  subroutine dt_tally_report(tally, totals, stat)
    type(dt_tally), intent(in) :: tally
    type(deuteron_tally_totals), intent(out) :: totals
    integer, intent(out), optional :: stat
    call check(deuteron_tally_report(tally%handle, totals), stat)
  end subroutine

  ! For `dt_score` in loops on the host, or with `on_device` in loops that OpenACC or OpenMP offloads.
  subroutine dt_tally_scorer(tally, scorer, on_device, stat)
    type(dt_tally), intent(in) :: tally
    type(dt_scorer), intent(out), target :: scorer
    logical, intent(in), optional :: on_device
    integer, intent(out), optional :: stat
    integer(c_int32_t) :: place
    place = merge(DEUTERON_ON_DEVICE, DEUTERON_ON_HOST, is_set(on_device))
    call check(deuteron_tally_scorer(tally%handle, place, c_loc(scorer)), stat)
  end subroutine

  subroutine dt_clear(tally, stat)
    type(dt_tally), intent(in) :: tally
    integer, intent(out), optional :: stat
    call check(deuteron_tally_clear(tally%handle), stat)
  end subroutine

  ! Adds another tally, or gives every rank the sum of all ranks' tallies.
  subroutine dt_merge(tally, other, stat)
    type(dt_tally), intent(in) :: tally
    class(dt_handle), intent(in) :: other
    integer, intent(out), optional :: stat
    select type (other)
    type is (dt_ranks)
      call check(deuteron_tally_merge_ranks(tally%handle, other%handle), stat)
    class default
      call check(deuteron_tally_merge(tally%handle, other%handle), stat)
    end select
  end subroutine
end module
