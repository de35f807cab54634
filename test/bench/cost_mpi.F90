! The loop of cost_mpi.c, through the module mpi or, with -DUSE_F08, mpi_f08.
module workload
  use iso_c_binding
#ifdef USE_F08
  use mpi_f08
#else
  use mpi
#endif
  implicit none
  interface
    subroutine report_cost(rank, loop, iterations, operations) bind(c)
      import :: c_funptr, c_int, c_long
      integer(c_int), value :: rank, operations
      type(c_funptr), value :: loop
      integer(c_long), value :: iterations
    end subroutine
  end interface
contains
  subroutine talk_to_self(iterations) bind(c)
    integer(c_long), value :: iterations
    integer(c_long) :: i
#ifdef USE_F08
    type(MPI_Request) :: request
#else
    integer :: request
#endif
    integer :: ierror
    double precision :: sent(1), received(1), total(1)

    sent = 1
    do i = 1, iterations
      call MPI_Irecv(received, 1, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, request, ierror)
      call MPI_Send(sent, 1, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_WORLD, ierror)
      call MPI_Wait(request, MPI_STATUS_IGNORE, ierror)
      call MPI_Allreduce(received, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_SELF, ierror)
    end do
  end subroutine
end module

program cost_mpi
  use workload
  implicit none
  integer(c_long) :: iterations
  integer :: ierror
  character(20) :: argument

  call get_command_argument(1, argument)
  read (argument, *) iterations
  call MPI_Init(ierror)
  call report_cost(0, c_funloc(talk_to_self), iterations, 4)
  call MPI_Finalize(ierror)
end program
