add_library(kernels STATIC sums.f90 square.c)
target_include_directories(kernels PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
