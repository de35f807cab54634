#!/usr/bin/env bats
# OpenMP with no rebuild, on GCC's libgomp and LLVM's libomp.

load helpers
load programs/instrument/helpers

# openmp COMPILER SOURCE [FLAG...]: skips the test if the compiler lacks its OpenMP runtime.
openmp() {
	need "$1"
	echo 'int main(void) {}' | "$1" -fopenmp -xc - -o /dev/null || skip "$1 has no OpenMP runtime"
	compile "$@" -fopenmp
}

# construct KIND SOURCE TEXT: the name of the construct on the line with that text.
construct() {
	echo "omp $1 $(line_of "openmp/$2" "$3")"
}

findings() {
	hpcprof report --view advice --format tsv --no-header --columns kind,where 2>/dev/null | grep -E '^(omp|tiny-tasks)' || true
}

@test "a region is named by its line, and shows each thread's work and waiting (I3)" {
	local name
	name=$(construct parallel imbalance.c uneven)
	for compiler in gcc clang; do
		openmp "$compiler" openmp/imbalance.c
		OMP_WAIT_POLICY=active profile ./imbalance 0.3 0.1
		same "$(cell "$name" calls --view regions) $(cell "$name" threads --view regions)" "5 2"
		between "$(cell "$name" work_s --view regions --thread 1)" 0.6 5
		between "$(cell "$name" wait_s --view regions --thread 0)" 0.3 5
		between "$(cell "$name" imbalance_pct --view regions)" 20 50
		# A worker's last wait ends with the region, and not with the program.
		between "$(cell "$name" total_s --view regions --thread 1)" 0.6 "$(cell "$name" total_s --view regions --thread 0)"
		between "$(cell omp_wait_s value --view summary)" 0.3 5
		between "$(cell omp_serial_s value --view summary)" 0.6 5
		between "$(cell omp_useful_pct value --view summary)" 45 70
		contains "$(hpcprof report --view summary)" "useful work"
	done
}

@test "workers' samples and calls stand under the path and the region that opened theirs" {
	for compiler in gcc clang; do
		openmp "$compiler" openmp/imbalance.c
		profile ./imbalance 0.05 0.1
		run -0 paths --thread 1 --region solver
		[[ $output =~ /main/solve/([^[:space:]]*/)?compute ]]
		lacks "$(paths --thread 1 | grep compute | grep -v /main/solve/)" compute
		instrument "$compiler" openmp/imbalance.c -fopenmp
		profile ./imbalance 0 0
		same "$(paths)" "$(each_line 'main 1' 'main/prepare 2' 'main/solve 5' 'main/solve/compute 10')"
	done
}

@test "each task construct is a kind, with an exact count (I3)" {
	for compiler in gcc clang; do
		openmp "$compiler" openmp/tasks.c
		same "$(profile ./tasks 15)" "610 319600"
		same "$(hpcprof report --view tasks --format tsv --no-header --columns name,calls | LC_ALL=C sort)" \
			"$(printf '%s\t%s\n' "$(construct task tasks.c '/* left')" 986 "$(construct task tasks.c '/* right')" 986 \
				"$(construct task tasks.c '/* nap')" 6 "$(construct task tasks.c '/* loop')" 8)"
		between "$(cell "$(construct task tasks.c '/* nap')" self_s --view tasks)" 0.18 5
		between "$(cell "$(construct task tasks.c '/* nap')" latency_s --view tasks)" 0.01 5
		between "$(grep -c '^path' hpcprof.data/*/*.prof | tail -1 | sed 's/.*://')" 1 2000
	done
}

@test "every construct gives the same results as without hpcprof, nested regions too" {
	for compiler in g++ clang++; do
		openmp "$compiler" openmp/constructs.cpp
		for tool in run record; do
			same "$(OMP_CANCELLATION=true timeout 60 hpcprof "$tool" -q ./constructs)" "$(./constructs)"
			same "$(cell "$(construct parallel constructs.cpp '/* outer')" calls --view regions)" 20
			same "$(cell omp_regions value --view summary)" 81
		done
	done
}

@test "--from and --to limit a region's work and waiting too" {
	openmp gcc openmp/imbalance.c
	timeout 60 hpcprof record -q ./imbalance 0 0.2
	between "$(cell solver wall_s --view regions --from 0.4 --to 0.9)" 0.3 0.501
	between "$(cell solver wait_s --view regions --from 0.4 --to 0.9)" 0.1 0.7
}

@test "Fortran's regions are measured" {
	need gfortran
	compile gfortran openmp/stencil.f90 -fopenmp
	same "$(profile ./stencil)" 5005000
	same "$(cell "$(construct parallel stencil.f90 'omp parallel')" calls --view regions)" 10
}

@test "code from gcc on LLVM's runtime is counted once" {
	openmp clang openmp/tasks.c
	runtime=$(ldd tasks | awk '/libomp/ { print $3 }')
	openmp gcc openmp/tasks.c
	LD_PRELOAD=$runtime profile ./tasks 15
	same "$(cell omp_regions value --view summary) $(cell tasks value --view summary)" "1 1986"
}

@test "libraries that each load a runtime of their own reach the right one" {
	need python3
	for compiler in gcc clang; do
		openmp "$compiler" openmp/library.c -shared -fPIC
		mv library "$compiler.so"
	done
	same "$(profile python3 -c 'import ctypes
libraries = [ctypes.CDLL(name) for name in ("./clang.so", "./gcc.so")]
print(*(library.count_threads() for library in libraries * 2))')" "6 6 6 6"
	same "$(cell "$(construct parallel library.c 'omp parallel')" calls --view regions)" 4
}

@test "another OMPT tool goes first, and the report says what is missing (I3)" {
	openmp clang openmp/tasks.c
	cat >tool.c <<-'END'
		#include <stdio.h>
		void *ompt_start_tool(unsigned version, const char *runtime) { puts("tool"); return NULL; }
	END
	gcc -shared -fPIC tool.c -o tool.so
	contains "$(OMP_TOOL_LIBRARIES=./tool.so profile ./tasks)" tool
	contains "$(hpcprof report --view regions)" "OpenMP's regions and tasks were not measured"
}

@test "advice names serial sections, imbalanced regions and tiny tasks, and only those" {
	openmp gcc openmp/imbalance.c
	profile ./imbalance 0.5 0
	[[ $(findings) == *omp-serial$'\t'prepare* ]]
	profile ./imbalance 0 0.2
	same "$(findings)" $'omp-imbalance\t'"solve ($(line_of openmp/imbalance.c uneven))"
	openmp gcc openmp/tasks.c
	OMP_THREAD_LIMIT=1 profile ./tasks 27 no-naps
	contains "$(findings)" $'tiny-tasks\t'"fibonacci ($(line_of openmp/tasks.c '/* left'))"
	profile ./tasks 10
	lacks "$(findings)" tiny-tasks
}

@test "a serial section is placed in the program's code, not in the library that it calls" {
	openmp gcc openmp/serial_math.c -lm
	profile ./serial_math
	contains "$(findings)" $'omp-serial\t'"tabulate ($(line_of openmp/serial_math.c 'in libm */'))"
}
