! 100 sends and an in-place sum, through mpif.h, or with -DUSE_MPI or -DUSE_F08 through a module.
#ifdef USE_F08
#define IERROR
#else
#define IERROR , ierror
#endif
program sends
#if defined USE_F08
  use mpi_f08
#elif defined USE_MPI
  use mpi
#endif
  implicit none
#ifdef USE_F08
  type(MPI_Request) :: requests(1)
#else
#ifndef USE_MPI
  include 'mpif.h'
#endif
  integer :: requests(1)
#endif
  integer :: rank, total(1), values(6), i, ierror

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank IERROR)
  values = rank
  do i = 1, 100
    if (rank == 0) then
      call MPI_Send(values, 3, MPI_INTEGER, 1, 0, MPI_COMM_WORLD IERROR) ! the send
    else if (rank == 1) then
      call MPI_Irecv(values, 6, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, requests(1) IERROR)
      call MPI_Waitall(1, requests, MPI_STATUSES_IGNORE IERROR) ! the wait
    end if
  end do
  call MPI_Bcast(values(1:6:2), 3, MPI_INTEGER, 0, MPI_COMM_WORLD IERROR) ! the section
  total = 1
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD IERROR)
  print '(i0)', total(1)
  call MPI_Finalize(ierror)
end program
