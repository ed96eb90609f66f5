! Handles, failures and texts.
module deuteron_handles
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  use deuteron_c
  implicit none

  ! Copies name the same object. Release one of them.
  type :: dt_handle
    integer(c_int64_t) :: handle = 0
  end type
  type, extends(dt_handle) :: dt_device
  end type
  type, extends(dt_handle) :: dt_ranks
  end type
  type, extends(dt_handle) :: dt_pack
  end type
  type, extends(dt_handle) :: dt_table
  end type
  type, extends(dt_handle) :: dt_program
  end type
  type, extends(dt_handle) :: dt_kernel
  end type
  type, extends(dt_handle) :: dt_tally
  end type
  type, extends(dt_handle) :: dt_matrix
  end type
  type, extends(dt_handle) :: dt_factors
  end type
  type, extends(dt_handle) :: dt_solution
  end type
  type, extends(dt_handle) :: dt_outcome
  end type
  type, extends(dt_handle) :: dt_columns
  end type

  interface dt_release
    module procedure release_handle, release_buffer
  end interface

contains

  ! Without `stat`, a failure stops the program with its message.
  subroutine check(status, stat)
    integer(c_int32_t), intent(in) :: status
    integer, intent(out), optional :: stat
    if (present(stat)) then
      stat = status
    else if (status /= DEUTERON_OK) then
      write (error_unit, '(2a)') 'deuteron: ', dt_message()
      flush (error_unit)
      error stop 1
    end if
  end subroutine

  ! The cause of this thread's last failure.
  function dt_message() result(text)
    character(:), allocatable :: text
    text = from_c(deuteron_message())
  end function

  function from_c(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    integer :: i
    interface
      integer(c_size_t) function strlen(first) bind(C)
        import
        type(c_ptr), value :: first
      end function
    end interface
    text = ''
    if (.not. c_associated(address)) return
    call c_f_pointer(address, letters, [strlen(address)])
    text = repeat(' ', size(letters))
    do i = 1, size(letters)
      text(i:i) = letters(i)
    end do
  end function

  pure function to_c(text)
    character(*), intent(in) :: text
    character(len_trim(text) + 1, c_char) :: to_c
    to_c = trim(text)//c_null_char
  end function

  ! The address of a copy in `kept`, or null without a text.
  function kept_text(text, kept) result(address)
    character(*), intent(in), optional :: text
    character(kind=c_char), allocatable, target, intent(inout) :: kept(:)
    type(c_ptr) :: address
    address = c_null_ptr
    if (.not. present(text)) return
    kept = transfer(to_c(text), c_null_char, len_trim(text) + 1)
    address = c_loc(kept)
  end function

  logical(c_bool) function is_set(flag)
    logical, intent(in), optional :: flag
    is_set = .false.
    if (present(flag)) is_set = flag
  end function

  subroutine release_handle(object, stat)
    class(dt_handle), intent(inout) :: object
    integer, intent(out), optional :: stat
    call check(deuteron_release(object%handle), stat)
    object%handle = 0
  end subroutine

  ! Frees what `dt_allocate` made.
  subroutine release_buffer(buffer, stat)
    type(deuteron_array), intent(inout) :: buffer
    integer, intent(out), optional :: stat
    call check(deuteron_release(buffer%owner), stat)
    buffer = deuteron_array()
  end subroutine
end module
