#!/usr/bin/env bats
# Compiler instrumentation: hpcprof cc, exact calls, throttling, and stacks that misbehave.

load helpers
load programs/instrument/helpers

CALLS_TREE='main 1
main/inlined 7
main/middle 1
main/middle/helper 5
main/middle/helper/leaf 5
main/middle/tiny 500
main/tiny 500
main/tiny_but_wanted 7'

JUMPS_TREE='main 1
main/afterwards 1
main/catcher 1
main/catcher/afterwards 100
main/catcher/skipped 100
main/catcher/skipped/skipped_inline 100
main/catcher/skipped/skipped_inline/jumper 100
main/catcher/skipped_inline 1
main/catcher/skipped_inline/jumper 1'

@test "gcc and clang give the same exact tree, and the program runs without hpcprof" {
	for compiler in gcc clang; do
		instrument "$compiler" instrument/calls.c
		run -3 ./calls
		same "$output" 1014
		run -3 profile ./calls
		same "$output" 1014
		same "$(paths)" "$CALLS_TREE"
		between "$(cell leaf self_s)" 0.1 2
		between "$(cell helper total_s)" 0.15 3
	done
}

@test "plain -finstrument-functions works too, in a program that is not position-independent" {
	compile gcc instrument/calls.c -finstrument-functions -fno-pie -no-pie
	run -3 profile ./calls
	same "$(paths)" "$CALLS_TREE"
	contains "$(hpcprof report)" "measured calls"
	contains "$(hpcprof report --source samples)" "samples"
}

@test "cc compiles and links in separate steps, and passes on the compiler's failure" {
	hpcprof cc gcc -O2 -MD -c "$PROGRAMS/instrument/calls.c"
	hpcprof cc gcc calls.o -o calls
	run -3 profile ./calls
	same "$(cell tiny calls)" 1000
	same "$(hpcprof cc -n gcc calls.o -o calls)" "gcc calls.o -o calls"
	echo 'int broken(' >broken.c
	run -1 hpcprof cc gcc -c broken.c
	contains "$output" "error"
	run -127 hpcprof cc no-such-compiler -c broken.c
	run -125 hpcprof cc
	contains "$output" "name a compiler"
}

@test "Fortran's procedures have their authors' names" {
	instrument gfortran instrument/solver.f90
	same "$(profile ./solver)" 100
	same "$(cell grid::relax calls) $(cell touch calls) $(cell solver calls)" "4 100 1"
}

@test "system headers' functions are left out, unless they are asked for" {
	for compiler in g++ clang++; do
		instrument "$compiler" instrument/throws.cpp -O0
		profile ./throws
		lacks "$(paths)" "std::"
	done
	compile g++ instrument/throws.cpp -finstrument-functions
	profile ./throws
	lacks "$(paths)" "std::"
	CC_OPTIONS=--system-headers instrument g++ instrument/throws.cpp
	profile ./throws
	contains "$(paths)" "main/std::sort"
}

@test "MPI calls stand among the functions, also below one that is throttled" {
	for mpi in openmpi mpich; do
		instrument "mpicc.$mpi" instrument/ring.c
		profile "mpirun.$mpi" -np 2 ./ring
		same "$(paths)" "$(each_line 'main 2' 'main/MPI_Finalize 2' 'main/MPI_Init 2' 'main/agree 400000' \
			'main/agree/MPI_Allreduce 400' 'main/meet 10' 'main/meet/MPI_Barrier 10')"
		same "$(cell agree mark)" throttled
	done
}

@test "a throttled function keeps its exact count, is marked, and gives its time to its caller" {
	instrument gcc instrument/calls.c
	run -3 profile ./calls 3000000
	same "$(cell tiny calls) $(cell tiny mark) $(cell tiny self_s)" "3000000 throttled 0"
	contains "$(paths)" "main/middle/tiny 1500000"
	same "$(cell leaf mark)" ""
	between "$(cell main total_pct)" 99.99 100.01
}

@test "throttling starts above 100,000 calls, and can be adjusted or turned off" {
	instrument gcc instrument/calls.c
	run -3 profile ./calls 100000
	same "$(cell tiny mark)" ""
	run -3 profile ./calls 100002
	same "$(cell tiny mark)" throttled
	run -3 profile --no-throttle ./calls 300000
	same "$(cell tiny calls) $(cell tiny mark)" "300000 "
	run -3 profile --throttle-us 0.0001 ./calls 300000
	same "$(cell tiny mark)" ""
	run -3 profile --throttle-calls 3 --throttle-us 5000 ./calls
	same "$(cell tiny_but_wanted mark) $(cell leaf mark)" "throttled "
}

@test "calls at random keep their paths, and just the functions past the limit are throttled" {
	instrument gcc instrument/scattered.c
	for limit in 50 6250 100000; do
		profile --throttle-calls "$limit" --throttle-us 1000 ./scattered | LC_ALL=C sort >expected
		same "$(paths | grep small_)" "$(cat expected)"
		# A function is weighed when it is next called.
		same "$(hpcprof report --format tsv --columns name,mark | awk '/^small_.*throttled/ { print $1 }' | sort)" \
			"$(awk -F'[/ ]' -v limit="$limit" '{ calls[$(NF - 1)] += $NF }
				END { for (name in calls) if (calls[name] > limit + 1) print name }' expected | sort)"
	done
}

@test "the estimate of the time added follows the number of calls" {
	instrument gcc instrument/calls.c
	run -3 profile --no-throttle ./calls 2000000
	between "$(cell overhead_s value --view summary)" 0.002 1
	contains "$(hpcprof report)" "measuring added about"
	run -3 profile --no-throttle ./calls 2000
	between "$(cell overhead_s value --view summary)" 0.000002 0.001
}

@test "longjmp closes the skipped frames at once, and later calls have the right parent (I1)" {
	for build in "gcc -O0" "gcc -D_FORTIFY_SOURCE=2" "clang -O2"; do
		instrument "${build% *}" instrument/jumps.c "${build#* }"
		profile ./jumps
		same "$(paths)" "$JUMPS_TREE"
		between "$(cell catcher self_s)" 0.2 5
		lacks "$(hpcprof report)" "not open"
	done
}

@test "throw and rethrow close the skipped frames, and later calls have the right parent (I1)" {
	for compiler in g++ clang++; do
		instrument "$compiler" instrument/throws.cpp
		same "$(profile ./throws)" 1
		same "$(paths)" "$(each_line 'main 1' 'main/catcher() 1' 'main/catcher()/rethrower() 100' \
			'main/catcher()/rethrower()/thrower(int) 400' 'main/catcher()/shapes::afterwards(int) 100' \
			'main/catcher()/thrower(int) 100' 'main/shapes::afterwards(double) 1')"
		between "$(cell 'catcher()' self_s)" 0.2 5
	done
}

@test "a user-level thread that changes threads is counted, reported, and takes no negative time (I2)" {
	instrument gcc instrument/fibers.c -pthread
	same "$(profile ./fibers)" 20
	same "$(cell migrating calls) $(cell step calls)" "20 20"
	contains "$(paths)" "resume/between_turns 21"
	lacks "$(hpcprof report --format tsv --columns self_s,total_s 2>/dev/null)" $'\n-'
	contains "$(hpcprof report)" "user-level threads"
}

@test "direct and mutual recursion count once in a total (I4)" {
	instrument gcc instrument/recursion.c
	profile ./recursion direct 20
	same "$(paths)" "$(each_line 'main 1' 'main/direct 20')"
	between "$(cell direct total_s)" 0.4 "$(cell main total_s)"
	profile ./recursion mutual 20
	same "$(cell ping calls) $(cell pong calls)" "10 10"
	between "$(cell ping total_s)" 0.4 "$(cell main total_s)"
	between "$(cell pong total_s)" 0.38 "$(cell ping total_s)"
	between "$(cell ping self_s)" 0.2 5
}

@test "a long recursion of tiny calls keeps its time (I4)" {
	instrument gcc instrument/recursion.c
	profile ./recursion fibonacci 32
	same "$(cell fibonacci calls) $(cell fibonacci mark)" "7049155 "
	between "$(cell fibonacci total_pct)" 50 100
}

@test "recursion 100,000 deep makes five paths" {
	instrument gcc instrument/recursion.c
	profile ./recursion deep 99999
	same "$(cell even calls) $(cell odd calls) $(paths | wc -l)" "50000 50000 5"
}

@test "folded recursion keeps each call below just the functions that were on its stack" {
	instrument gcc instrument/recursion.c
	profile ./recursion random 20
	paths >paths.txt
	between "$(wc -l <paths.txt)" 100 10000
	awk '$1 ~ /set_[0-9]+$/ {
		bits = 0
		for (bit = 1; bit <= 8; bit *= 2) bits += ($1 ~ "/walk_" bit "/") * bit
		if ($1 !~ "/set_" bits "$") print "misplaced", $1
		calls += $2
	} END { print calls }' paths.txt >checked.txt
	same "$(<checked.txt)" 1048576
}

@test "instrumented signal handlers are counted exactly, on either stack" {
	instrument gcc instrument/signals.c
	for stack in "" own; do
		read -r handled calls <<<"$(profile --no-throttle ./signals $stack)"
		same "$(cell handler calls) $(cell in_handler calls) $(cell busy calls)" "$handled $handled $calls"
		lacks "$(paths)" "handler/busy"
		between "$(cell main total_pct)" 99.99 100.01
	done
}

@test "a forked child goes on inside its parent's functions, and counts only its own calls" {
	instrument gcc instrument/lifecycle.c -pthread -ldl
	profile ./lifecycle fork
	same "$(paths)" "$(each_line 'main 1' 'main/in_child 1' 'main/in_child/work 1' 'main/splits 1' 'main/splits/work 1')"
	lacks "$(hpcprof report)" "not open"
}

@test "300 threads that end by pthread_exit are all counted" {
	instrument gcc instrument/lifecycle.c -pthread -ldl
	profile ./lifecycle threads
	same "$(paths)" "$(each_line 'main 1' 'thread_main 300' 'thread_main/work 3000')"
}

@test "functions that are open when the program is killed have their time" {
	instrument gcc instrument/lifecycle.c -pthread -ldl
	run -137 profile ./lifecycle kill
	same "$(cell doomed calls)" 1
	between "$(cell doomed self_s)" 0.2 5
}

@test "libraries loaded in turn at one address keep their own functions (R1)" {
	instrument gcc instrument/lifecycle.c -pthread -ldl
	for name in first other; do
		hpcprof cc gcc -O2 -shared -fPIC "-DNAME=$name" "$PROGRAMS/instrument/plugin.c" -o "$name.so"
	done
	profile ./lifecycle load ./first.so ./other.so ./first.so
	same "$(cell first calls) $(cell first module) $(cell other calls) $(cell other module)" "2 first.so 1 other.so"
}

@test "a timeline holds each timed call once, recursive or not" {
	instrument gcc instrument/recursion.c
	timeout 60 hpcprof record -q ./recursion fibonacci 10
	same "$(hpcprof report --view calls --format tsv --filter '^fibonacci$' --no-header | wc -l)" 177
	timeout 60 hpcprof record -q ./recursion deep 99
	same "$(cell even calls --from 0) $(cell odd calls --from 0)" "50 50"
}

@test "calls, longjmp and libomp's entry point work on AArch64, with signed return addresses" {
	local cross=aarch64-linux-gnu-gcc runtime=$PWD/arm/lib/hpcprof/libhpcprof.so
	need qemu-aarch64 "$cross"
	make -s -j2 -C "$ROOT" CC="$cross" CFLAGS=-O2 BUILD="$PWD/arm" "$runtime"
	emulate() {
		profile env -u LD_PRELOAD qemu-aarch64 -L /usr/aarch64-linux-gnu -cpu max,pauth-impdef=on \
			-E LD_PRELOAD="$runtime" "$@"
	}
	instrument "$cross" instrument/jumps.c -mbranch-protection=standard
	emulate ./jumps
	same "$(paths --source calls)" "$JUMPS_TREE"
	"$cross" -shared -fPIC -DRUNTIME "$PROGRAMS/openmp/fork_call.c" -o libstandin.so
	compile "$cross" openmp/fork_call.c "$PWD/libstandin.so"
	same "$(emulate ./fork_call)" "place 1 2 3 4 5 6 7 8 9"
}
