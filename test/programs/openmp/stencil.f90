program stencil
  implicit none
  integer :: i, step
  real(8) :: total

  total = 0
  do step = 1, 10
    !$omp parallel do reduction(+:total) num_threads(2)
    do i = 1, 1000
      total = total + i
    end do
  end do
  print '(i0)', int(total)
end program
