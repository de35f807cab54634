! Rank 0 spins in MPI_Allreduce while rank 1 works; through mpi, or mpi_f08 with -DUSE_F08.
program waits
#ifdef USE_F08
  use mpi_f08
#else
  use mpi
#endif
  implicit none
  integer :: rank, total, ierror
  real :: start, now

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  call cpu_time(start)
  now = start
  do while (rank == 1 .and. now - start < 0.3)
    call cpu_time(now)
  end do
  call MPI_Allreduce(rank, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierror)
  call MPI_Finalize(ierror)
end program
