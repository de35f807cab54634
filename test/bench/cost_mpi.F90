! The loop of cost_mpi.c, through the module mpi or, with -DUSE_F08, mpi_f08.
program cost_mpi
#ifdef USE_F08
  use mpi_f08
  implicit none
  type(MPI_Request) :: request
#else
  use mpi
  implicit none
  integer :: request
#endif
  integer :: i, iterations, ierror
  double precision :: sent(1), received(1), total(1), start
  character(20) :: argument

  call get_command_argument(1, argument)
  read (argument, *) iterations
  call MPI_Init(ierror)
  sent = 1
  start = MPI_Wtime()
  do i = 1, iterations
    call MPI_Irecv(received, 1, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, request, ierror)
    call MPI_Send(sent, 1, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, ierror)
    call MPI_Wait(request, MPI_STATUS_IGNORE, ierror)
    call MPI_Allreduce(received, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_SELF, ierror)
  end do
  print '(a, f0.2)', 'ns_per_op ', (MPI_Wtime() - start) * 1d9 / 4 / iterations
  call MPI_Finalize(ierror)
end program
