! Known counts in a module, in an external procedure, and in the program.
module grid
  implicit none
  integer :: total = 0
contains
  subroutine relax(n)
    integer, intent(in) :: n
    integer :: i
    do i = 1, n
      call touch(total)
    end do
  end subroutine
end module

subroutine touch(count)
  integer, intent(inout) :: count
  count = count + 1
end subroutine

program solver
  use grid
  implicit none
  integer :: i
  do i = 1, 4
    call relax(25)
  end do
  print '(i0)', total
end program
