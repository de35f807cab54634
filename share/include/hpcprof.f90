! The module hpcprof: names regions and tasks, and turns measuring on and off, from Fortran 2003.
!
! Compile this file with your program; there is no library to link. Any thread may call anything
! here. Trailing blanks are no part of a name.
!
!     use hpcprof
!     call hpcprof_region_begin('solve')
!     ...
!     call hpcprof_region_end('solve')
module hpcprof
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: hpcprof_enable, hpcprof_disable, hpcprof_region_begin, hpcprof_region_end
  public :: hpcprof_task, hpcprof_task_submit, hpcprof_task_start, hpcprof_task_stop
  public :: hpcprof_wait_begin, hpcprof_wait_end

  ! Goes with a task from hpcprof_task_submit to hpcprof_task_stop. It may be copied.
  type, bind(c) :: hpcprof_task
    integer(c_int64_t) :: opaque(4) = 0
  end type

  ! This and the greeting mirror hpcprof.h, which explains them.
  type, bind(c) :: runtime_table
    type(c_funptr) :: region_begin, region_end, region_close
    type(c_funptr) :: task_submit, task_start, task_stop, wait_begin, wait_end, set_enabled
  end type
  integer(c_intptr_t), parameter :: greeting = 26736

  integer, parameter :: absent = 0, unknown = 1, counting = 2
  integer, volatile, save :: presence = unknown ! and stays so if there is a runtime
  type(runtime_table), pointer, volatile, save :: runtime => null()

  type, bind(c) :: socket_address
    integer(c_short) :: family
    character(kind=c_char) :: path(108)
  end type
  integer(c_int), parameter :: af_unix = 1, sock_stream_cloexec = 524289, msg_nosignal = 16384

  abstract interface
    subroutine with_name(name, length) bind(c)
      import
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length
    end subroutine

    subroutine with_task_and_name(task, name, length) bind(c)
      import
      type(hpcprof_task), intent(inout) :: task
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length
    end subroutine

    subroutine with_task(task) bind(c)
      import
      type(hpcprof_task), intent(in) :: task
    end subroutine

    subroutine with_nothing() bind(c)
    end subroutine

    subroutine with_flag(flag) bind(c)
      import
      integer(c_int), value :: flag
    end subroutine
  end interface

  interface
    subroutine enter_hook(table, word) bind(c, name='__cyg_profile_func_enter')
      import
      type(c_ptr), value :: table, word
    end subroutine

    subroutine exit_hook(table, word) bind(c, name='__cyg_profile_func_exit')
      import
      type(c_ptr), value :: table, word
    end subroutine

    integer(c_int) function c_socket(domain, style, protocol) bind(c, name='socket')
      import
      integer(c_int), value :: domain, style, protocol
    end function

    integer(c_int) function c_connect(fd, address, length) bind(c, name='connect')
      import
      integer(c_int), value :: fd, length
      type(socket_address), intent(in) :: address
    end function

    integer(c_long) function c_send(fd, bytes, length, flags) bind(c, name='send')
      import
      integer(c_int), value :: fd, flags
      character(kind=c_char), intent(in) :: bytes(*)
      integer(c_size_t), value :: length
    end function

    integer(c_long) function c_recv(fd, bytes, length, flags) bind(c, name='recv')
      import
      integer(c_int), value :: fd, flags
      character(kind=c_char), intent(out) :: bytes(*)
      integer(c_size_t), value :: length
    end function

    subroutine c_close(fd) bind(c, name='close')
      import
      integer(c_int), value :: fd
    end subroutine
  end interface

contains

  ! Threads may greet at the same time: each stores the same values, and none relies on their order.
  recursive logical function is_measured()
    is_measured = associated(runtime)
    if (is_measured .or. presence /= unknown) return
    call greet()
    is_measured = associated(runtime)
  end function

  recursive subroutine greet()
    type(c_ptr), target, volatile :: table
    type(runtime_table), pointer :: found
    integer :: length

    table = c_null_ptr
    call enter_hook(c_loc(table), transfer(greeting, c_null_ptr))
    call exit_hook(c_loc(table), transfer(greeting, c_null_ptr))
    if (c_associated(table)) then
      call c_f_pointer(table, found)
      runtime => found
    else
      call get_environment_variable('HPCPROF_CONTROL', length=length)
      presence = merge(counting, absent, length > 0)
    end if
  end subroutine

  ! `hpcprof stat` loads nothing into the program, and listens on a socket instead.
  recursive subroutine tell_stat(command)
    character(len=*), intent(in) :: command
    character(len=107) :: name
    character(kind=c_char) :: answer(8)
    type(socket_address) :: address
    integer :: length, status
    integer(c_int) :: fd
    integer(c_long) :: bytes

    call get_environment_variable('HPCPROF_CONTROL', name, length, status)
    if (status /= 0) return
    address%family = int(af_unix, c_short)
    address%path = transfer(c_null_char//name, address%path)
    fd = c_socket(af_unix, sock_stream_cloexec, 0_c_int)
    if (fd < 0) return
    if (c_connect(fd, address, int(3 + length, c_int)) == 0) then
      bytes = c_send(fd, command//c_new_line, int(len(command) + 1, c_size_t), msg_nosignal)
      if (bytes > 0) bytes = c_recv(fd, answer, size(answer, kind=c_size_t), 0_c_int)
    end if
    call c_close(fd)
  end subroutine

  recursive subroutine set_enabled(enabled, command)
    integer(c_int), intent(in) :: enabled
    character(len=*), intent(in) :: command
    procedure(with_flag), pointer :: action

    if (is_measured()) then
      call c_f_procpointer(runtime%set_enabled, action)
      call action(enabled)
    else if (presence == counting) then
      call tell_stat(command)
    end if
  end subroutine

  ! Both act on the whole calling process: samples, calls, MPI and counters. They do not nest.
  recursive subroutine hpcprof_enable()
    if (presence /= absent) call set_enabled(1_c_int, 'enable')
  end subroutine

  recursive subroutine hpcprof_disable()
    if (presence /= absent) call set_enabled(0_c_int, 'disable')
  end subroutine

  recursive integer(c_size_t) function name_length(name)
    character(len=*), intent(in) :: name

    name_length = len(name, c_size_t)
    if (name_length == 0) return
    if (iachar(name(name_length:name_length)) == iachar(' ')) name_length = len_trim(name, c_size_t)
  end function

  ! A region ends on the thread where it began, in any procedure. Regions may nest or overlap.
  recursive subroutine hpcprof_region_begin(name)
    character(len=*), intent(in) :: name
    procedure(with_name), pointer :: action

    if (presence == absent) return
    if (.not. is_measured()) return
    call c_f_procpointer(runtime%region_begin, action)
    call action(name, name_length(name))
  end subroutine

  recursive subroutine hpcprof_region_end(name)
    character(len=*), intent(in) :: name
    procedure(with_name), pointer :: action

    if (presence == absent) return
    if (.not. is_measured()) return
    call c_f_procpointer(runtime%region_end, action)
    call action(name, name_length(name))
  end subroutine

  ! Call it as the task is queued. Tasks of one kind make one row of the report.
  recursive subroutine hpcprof_task_submit(task, kind)
    type(hpcprof_task), intent(inout) :: task
    character(len=*), intent(in) :: kind
    procedure(with_task_and_name), pointer :: action

    if (presence == absent) return
    if (.not. is_measured()) return
    call c_f_procpointer(runtime%task_submit, action)
    call action(task, kind, name_length(kind))
  end subroutine

  ! Call these two on the thread that runs the task. Other tasks may run in between.
  recursive subroutine hpcprof_task_start(task)
    type(hpcprof_task), intent(in) :: task
    procedure(with_task), pointer :: action

    if (presence == absent) return
    if (.not. is_measured()) return
    call c_f_procpointer(runtime%task_start, action)
    call action(task)
  end subroutine

  recursive subroutine hpcprof_task_stop(task)
    type(hpcprof_task), intent(in) :: task
    procedure(with_task), pointer :: action

    if (presence == absent) return
    if (.not. is_measured()) return
    call c_f_procpointer(runtime%task_stop, action)
    call action(task)
  end subroutine

  ! Put these around waiting for other tasks, so that it does not count as a task's own time.
  recursive subroutine hpcprof_wait_begin()
    procedure(with_nothing), pointer :: action

    if (presence == absent) return
    if (.not. is_measured()) return
    call c_f_procpointer(runtime%wait_begin, action)
    call action()
  end subroutine

  recursive subroutine hpcprof_wait_end()
    procedure(with_nothing), pointer :: action

    if (presence == absent) return
    if (.not. is_measured()) return
    call c_f_procpointer(runtime%wait_end, action)
    call action()
  end subroutine
end module
