! Every rank gets the sum of all ranks' tallies.
program fortran_ranks
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi_f08
  use deuteron
  use deuteron_mpi
  implicit none
  type(dt_ranks) :: ranks
  type(dt_device) :: device
  type(dt_tally) :: tally
  real(real64) :: sums(3) = 0
  integer :: rank, provided

  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call dt_ranks_from_mpi(ranks, MPI_COMM_WORLD%mpi_val)
  call dt_open(device, ranks=ranks)
  call dt_tally_create(tally, device, [dt_uniform(3, 0.0_real64, 3.0_real64)], quantum=1.0_real64)
  call dt_fill(tally, [rank + 0.5_real64], [10.0_real64**rank])
  call dt_merge(tally, ranks)
  call dt_tally_values(tally, sums)
  if (any(nint(sums) /= [1, 10, 100])) error stop 'wrong sums'
  call dt_release(ranks)
  call MPI_Finalize()
end program
