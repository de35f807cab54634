# A project in Fortran and C, written as share/doc/cmake.md advises.
cmake_minimum_required(VERSION 3.19)
project(mixed C Fortran)
enable_testing()

if(HPCPROF)
  find_package(hpcprof 0.1 REQUIRED)
endif()

add_test(NAME "defined early" COMMAND mixed)
add_subdirectory(kernels)
add_executable(mixed main.f90)
target_link_libraries(mixed kernels)
if(HPCPROF)
  target_link_libraries(mixed hpcprof::fortran)
  target_compile_definitions(mixed PRIVATE WITH_REGIONS)
endif()
set_source_files_properties(main.f90 PROPERTIES Fortran_PREPROCESS ON)

add_test(old_form mixed)
add_test(NAME words COMMAND sh -c "test \"$1|$2|$3\" = 'a;b||c d'" sh "a;b" "" "c d")
add_test(NAME fails COMMAND false)
set_tests_properties(fails PROPERTIES WILL_FAIL TRUE)
