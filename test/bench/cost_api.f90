! Cost of a region or of a task from Fortran, as the first argument says.
program cost_api
  use hpcprof
  implicit none
  integer(8), parameter :: count = 4000000
  integer(8) :: i
  real(8) :: start, finish
  character(len=1) :: what
  type(hpcprof_task) :: task

  call get_command_argument(1, what)
  call cpu_time(start)
  do i = 1, merge(count / 2, 0_8, what == 'r')
    call hpcprof_region_begin('time step')
    call hpcprof_region_begin('solve')
    call hpcprof_region_end('solve')
    call hpcprof_region_end('time step')
  end do
  do i = 1, merge(count, 0_8, what == 't')
    call hpcprof_task_submit(task, 'multiply')
    call hpcprof_task_start(task)
    call hpcprof_task_stop(task)
  end do
  call cpu_time(finish)
  print '(a, f12.2)', 'ns_per_op', 1d9 * (finish - start) / count
end program
