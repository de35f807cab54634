#!/usr/bin/env bats
# The CMake package, on a project in Fortran and C.

load helpers
load programs/instrument/helpers

# build_and_test [CMAKE OPTION...]
build_and_test() {
	need cmake gfortran
	cmake -S "$PROGRAMS/cmake" -B . -DCMAKE_BUILD_TYPE=Release "$@"
	cmake --build . -j 4
	timeout 120 ctest -j 4 --output-on-failure
}

@test "with HPCPROF off, a project builds and tests where hpcprof is absent" {
	build_and_test -DHPCPROF=off -DCMAKE_DISABLE_FIND_PACKAGE_hpcprof=ON
	[ ! -e hpcprof.data ]
	lacks "$(readelf -S kernels/libkernels.a)" .debug_info
}

@test "one variable switches a build between the modes, and each run has its test's name" {
	mkdir "moved prefix"
	cp -r "$BUILD"/{bin,lib,include} "moved prefix"
	build_and_test -DHPCPROF=baseline "-DCMAKE_PREFIX_PATH=$PWD/moved prefix"
	contains "$(grep hpcprof_DIR CMakeCache.txt)" "moved prefix"
	contains "$(readelf -S kernels/libkernels.a)" .debug_info
	for label in "defined early" old_form words fails; do
		same "$(cell tool value --view summary "$label") $(cell label value --view summary "$label")" "stat $label"
	done

	build_and_test -DHPCPROF=sample
	same "$(cell tool value --view summary old_form) $(cell summing calls --view regions old_form)" "run 1"
	same "$(cell square calls old_form)" ""

	build_and_test -DHPCPROF=compiler
	same "$(cell square calls old_form) $(cell sums::sum_of_squares calls old_form)" "10 1"

	each_line BEGIN_EXCLUDE_LIST square END_EXCLUDE_LIST >select.tau
	build_and_test "-DHPCPROF_SELECT=$PWD/select.tau"
	same "$(cell square calls old_form) $(cell sums::sum_of_squares calls old_form)" " 1"

	# Editing the file is enough to rebuild.
	sleep 1
	each_line BEGIN_FILE_EXCLUDE_LIST sums.f90 END_FILE_EXCLUDE_LIST >select.tau
	cmake --build . -j 4
	ctest -R old_form
	same "$(cell square calls old_form) $(cell sums::sum_of_squares calls old_form)" "10 "
}

@test "Ninja builds with instrumentation and a selection too" {
	need ninja
	each_line BEGIN_FILE_INCLUDE_LIST sums.f90 END_FILE_INCLUDE_LIST >select.tau
	build_and_test -G Ninja -DHPCPROF=compiler "-DHPCPROF_SELECT=$PWD/select.tau"
	same "$(paths old_form)" "sums::sum_of_squares 1"
}

@test "a mode that does not exist stops the configuration" {
	need cmake gfortran
	run -1 cmake -S "$PROGRAMS/cmake" -B . -DHPCPROF=trace
	contains "$output" "must be off, baseline, sample or compiler"
}
