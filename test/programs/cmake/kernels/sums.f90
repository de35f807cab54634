module sums
  use, intrinsic :: iso_c_binding
  implicit none
  interface
    integer(c_int) function square(n) bind(c)
      import
      integer(c_int), value :: n
    end function
  end interface
contains
  integer function sum_of_squares(count)
    integer, intent(in) :: count
    integer :: i

    sum_of_squares = 0
    do i = 1, count
      sum_of_squares = sum_of_squares + square(i)
    end do
  end function
end module
