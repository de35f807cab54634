! One procedure of each kind that Fortran has.
module physics
  implicit none
contains
  subroutine advance(x)
    real(8), intent(inout) :: x(1000)
    integer :: i
    !$omp parallel do
    do i = 1, 1000
      x(i) = sqrt(x(i) + i)
    end do
    call smooth()
  contains
    subroutine smooth()
      x = sin(x)
    end subroutine
  end subroutine
end module

subroutine legacy(x)
  real(8), intent(inout) :: x(1000)
  x = cos(x)
end subroutine

program weather
  use physics
  implicit none
  real(8) :: x(1000)
  x = command_argument_count()
  call advance(x)
  call legacy(x)
  print *, sum(x)
end program
