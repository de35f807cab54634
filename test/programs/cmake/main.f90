program mixed
  use sums
#ifdef WITH_REGIONS
  use hpcprof
#endif
  implicit none

#ifdef WITH_REGIONS
  call hpcprof_region_begin('summing')
#endif
  if (sum_of_squares(10) /= 385) stop 1
#ifdef WITH_REGIONS
  call hpcprof_region_end('summing')
#endif
end program
