! Uses every procedure of the module, with 400 pages touched while measuring is on.
program uses_module
  use hpcprof
  implicit none
  character(len=20) :: padded = 'solve'
  type(hpcprof_task) :: task
  integer, allocatable, volatile :: pages(:, :)
  integer :: i

  call hpcprof_enable()
  do i = 1, 5
    call hpcprof_region_begin(padded)
    call hpcprof_task_submit(task, 'sweep')
    call hpcprof_task_start(task)
    call hpcprof_wait_begin()
    call hpcprof_wait_end()
    call hpcprof_task_stop(task)
    call hpcprof_region_end('solve')
  end do
  allocate (pages(1024, 400))
  pages(1, :) = 1
  call hpcprof_disable()
  call hpcprof_region_begin('unwanted')
  call hpcprof_region_end('unwanted')
  print '(a)', 'done'
end program
