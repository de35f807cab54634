#!/usr/bin/env bats
# The sampler: what it finds, and that programs do not notice it.
load helpers
load programs/sampling/build

# The top rate where it is to be had, so that every weak spot is hit.
TOP=(--rate 10000)
[ "$(id -u)" = 0 ] || [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ] || TOP=()

setup_file() {
	build_programs signals.c processes.c threads.c crowds.c stacks.c strict_malloc.c loader.cpp
}

@test "threads that load, unload and throw never deadlock (S1)" {
	build_plugins
	profile "${TOP[@]}" loader churns
	between "$(cell "churn(int, int)" total_pct)" 80 100
}

@test "sampling allocates nothing, even in a new thread (S2)" {
	profile "${TOP[@]}" strict_malloc
	between "$(cell work total_s)" 0.38 0.55
}

@test "no call is interrupted and no sleep is cut short (S3)" {
	profile signals sleeps
	profile "${TOP[@]}" --clock wall signals sleeps
}

@test "errno never changes (S4)" {
	profile "${TOP[@]}" signals errno
}

@test "a fork of gigabytes finishes at the top rate (S5)" {
	profile "${TOP[@]}" processes large-fork
}

@test "work before a fork, on both sides and after an exec each count once (S6)" {
	for rate in 250 "${TOP[@]:1}"; do
		hpcprof run -q --rate "$rate" processes fork-exec
		for name in before_fork in_parent in_child work; do
			between "$(cell "$name" total_s)" 0.2 0.4
		done
		between "$(records process 14 | sum)" 1.19e9 1.35e9
		rm -r hpcprof.data
	done
}

@test "vfork, posix_spawn, system and a failed exec leave the parent's profile whole (S7)" {
	profile processes spawns
	between "$(cell before_fork total_s)" 0.17 0.23
	between "$(cell in_parent total_s)" 0.17 0.23
	same "$(figure exit_status "$(profile_of processes)")" 0
	same "$(profile_of true | wc -l)" 2
}

@test "fibers have whole stacks (S8)" {
	profile "${TOP[@]}" stacks fibers
	between "$(cell fiber_body total_s)" 0.36 0.6
	between "0$(cell '[broken stack]' total_pct)" 0 2
}

@test "assembly without unwind tables keeps its samples, and its caller if that can be told (S8)" {
	profile stacks assembly
	between "$(cell bare_leaf self_s)" 0.25 0.35
	between "$(cell hostile_leaf self_s)" 0.25 0.35
	between "$(cell main total_s)" 0.25 0.35
	between "$(cell '[broken stack]' total_s)" 0.25 0.35
}

@test "the smallest thread stack does not overflow (S9)" {
	profile "${TOP[@]}" threads smallest
	between "$(cell fill_stack total_s)" 0.17 0.23
}

@test "a tiny alternate signal stack stays the program's and does not overflow (S9)" {
	profile "${TOP[@]}" signals alternate-stack
	between "$(cell work total_s)" 0.26 0.36
}

@test "16 equal threads get equal shares that add up to the CPU time (S10)" {
	profile threads equal
	for thread in {1..16}; do
		between "$(cell work total_s --thread "$thread")" 0.085 0.105
	done
	same "$(records thread 7 | awk '$1 >= 100e6 && $1 < 115e6' | wc -l)" 16
	between "$(cell work total_s)" 1.55 1.65
	cpu_ns=$(records process 14)
	between "$(records cost 6 | sum)" $((cpu_ns * 99 / 100)) "$cpu_ns"
}

@test "a stack 5,000 deep reaches its root, and a deeper one is marked as cut (S11)" {
	profile stacks deep
	between "$(cell main total_pct)" 95 100
	between "$(cell '[frames omitted]' total_pct)" 95 100
	profile "${TOP[@]}" stacks too-deep
	between "$(cell '[cut stack]' total_pct)" 90 100
	between "$(cell work total_pct)" 90 100
}

@test "stacks are whole inside libgomp (S11)" {
	compile gcc sampling/stacks.c -D_GNU_SOURCE -fopenmp
	OMP_WAIT_POLICY=passive profile ./stacks parallel
	between "$(cell work total_s)" 0.35 0.45
	same "$(cell '[broken stack]' total_s)" ""
}

@test "a stack is whole in a library's constructor" {
	compile cc sampling/constructor.c -shared -fPIC -pthread
	profile sh -c "LD_PRELOAD=\$LD_PRELOAD:$PWD/constructor exec processes works"
	between "$(cell early_work total_s)" 0.17 0.23
	same "$(cell '[broken stack]' total_s)" ""
}

@test "a stack is followed through a signal handler" {
	profile stacks handler
	between "$(cell in_handler total_pct)" 95 100
	between "$(cell handle total_pct)" 95 100
}

@test "a program that catches every signal gets only its own SIGPROF (S12)" {
	profile "${TOP[@]}" signals sigprof
	between "$(cell work total_s)" 0.36 0.44
}

@test "a program built with -pg is sampled and still writes gmon.out (S12)" {
	compile gcc sampling/processes.c -D_GNU_SOURCE -pg
	profile ./processes works
	between "$(cell work total_s)" 0.26 0.34
	[ -s gmon.out ]
}

@test "a program that blocks every signal is sampled, and finds none pending (S13)" {
	profile signals blocks-all
	between "$(cell work total_s)" 0.36 0.44
}

@test "work behind a mask set by a raw system call is shown as not sampled (S13)" {
	profile signals blocks-in-kernel
	between "$(cell '[not sampled]' self_s)" 0.34 0.44
	# At the top rate, the signals that wait overflow their queue.
	ulimit -i 1000
	profile "${TOP[@]}" signals blocks-in-kernel
	between "$(cell '[not sampled]' self_s)" 0.34 0.44
}

@test "a static program runs, and hpcprof says why it has no profile (S14)" {
	compile cc sampling/processes.c -D_GNU_SOURCE -static
	run -0 --separate-stderr hpcprof run ./processes works
	same "$output" "done"
	# shellcheck disable=SC2154 # set by run
	contains "$stderr" static
}

@test "a setuid program runs, and hpcprof says why it has no profile (S14)" {
	[ "$(id -u)" = 0 ] || skip "only root can make a program of another user"
	cp "$BATS_FILE_TMPDIR/processes" .
	chown 65534 processes
	chmod u+s processes
	run -0 --separate-stderr hpcprof run ./processes works
	same "$output" "done"
	contains "$stderr" setuid
}

@test "10,000 short threads leak nothing, keep the file small and count in full (S15)" {
	for rate in 250 1000; do
		rm -rf hpcprof.data
		run -0 hpcprof run -q --rate $rate threads short
		between "$(records cost 6 | sum)" $((lines[0] * 970000)) $((lines[0] * 1050000))
		between "$(records thread 1 | wc -l)" 129 150
		# How much of them the kernel's ticks find depends on the load, so the program asks.
		between "$(cell work total_s)" "$((lines[1] * 85))e-8" "$((lines[1] * 140))e-8"
	done
}

@test "sampling follows a thread that changes its affinity, and alters no mask (S16)" {
	profile threads moves
	between "$(cell work total_s)" 0.17 0.23
	between "$(cell more_work total_s)" 0.17 0.23
	[[ $(records thread 8) =~ ^[0-9]+$ ]]
}

@test "a program built with AddressSanitizer runs and is profiled (S17)" {
	compile gcc sampling/threads.c -D_GNU_SOURCE -pthread -fsanitize=address
	profile ./threads equal
	between "$(cell work total_s)" 1.4 1.8
}

@test "the main thread may leave by pthread_exit (S18)" {
	run -0 timeout 60 hpcprof run -q threads main-leaves
	same "$output" outlived
	between "$(cell work total_s)" 0.26 0.34
	same "$(records process 12)" finished
}

@test "unsharing a user namespace works as it does without hpcprof (S18)" {
	same "$(hpcprof run -q processes unshares 2>&1)" "$(processes unshares)"
	between "$(cell work total_s)" 0.26 0.34
}

@test "a crash reaches the program's own handler (S18)" {
	run -41 hpcprof run -q signals crash-handler
	same "$output" caught
	between "$(cell work total_s)" 0.17 0.23
}

@test "threads can be cancelled, and sampling goes on" {
	profile signals cancels
	between "$(cell work total_s)" 0.26 0.34
}

@test "C11 threads are sampled and keep their results" {
	profile threads c11
	between "$(cell work total_s)" 0.17 0.23
}

@test "hpcprof's own frames stay out of stacks" {
	profile threads equal
	lacks "$(records module 4)" libhpcprof
}

@test "recursion counts once in a total (I4)" {
	profile stacks mutual
	between "$(cell ping total_s)" 0.45 0.55
	between "$(cell descend total_s)" 0.26 0.34
}

@test "a recursion with two calls does not give each sample a path of its own" {
	profile "${TOP[@]}" stacks branching
	between "$(cell branch total_pct)" 95 100
	between "$(records path 1 | wc -l)" 20 3000
}

@test "a library loaded where another was keeps its own samples and names (R1)" {
	build_plugins
	run -0 hpcprof run -q loader replaces
	same "${lines[0]}" "same address"
	between "$(cell first_work total_s)" 0.17 0.23
	between "$(cell other_work total_s)" 0.36 0.44
	same "$(cell other_work module)" other.so
}

@test "a rate above the kernel's tick is really sampled" {
	need_perf_events
	profile --rate 5000 processes works
	between "$(records cost 5 | sum)" 1200 1700
}

@test "time in the kernel goes to its caller at any rate" {
	for rate in 250 "${TOP[@]:1}"; do
		profile --rate "$rate" threads kernel
		between "$(cell in_kernel total_pct)" 38 62
		between "$(cell work total_pct)" 38 62
	done
}

@test "a thread that runs in step with the kernel's tick still gets true shares" {
	need_perf_events
	profile threads in-step
	between "$(cell work total_pct)" 30 65
	between "$(cell more_work total_pct)" 30 65
	between "$(cell between_ticks total_pct)" 85 100
}

@test "a thread that begins to sleep through every tick later on is found too" {
	need_perf_events
	profile threads falls-in-step
	between "$(cell between_ticks total_s)" 0.38 0.58
}

@test "a thread that keeps its core again goes back to the cheaper ticks" {
	need_perf_events
	run -0 hpcprof run -q threads leaves-step
	between "$(cell more_work total_s)" 0.85 1.05
	[ "${lines[2]}" = 1 ] || skip "the machine is too busy for it to keep its core"
	same "${lines[0]} ${lines[1]}" "1 0"
}

# Each function is a quarter of the work. Ticks in step with it give one over half.
quarters_are_equal() {
	local name
	for name in first second third fourth; do
		between "$(cell $name total_pct)" 12 36
	done
}

@test "threads that take turns on a core get true shares" {
	need_perf_events
	for mode in yields sleeps lengthens; do
		profile crowds $mode
		quarters_are_equal
	done
}

@test "a thread that the clock wakes gets true shares, though ticks count its time rightly" {
	need_perf_events
	profile crowds paced
	quarters_are_equal
}

@test "a loop that waits for the clock by reading it gets true shares" {
	need_perf_events
	profile crowds watches-clock
	between "$(cell one_part total_pct)" 15 35
	between "$(cell three_parts total_pct)" 65 85
}

@test "threads that yield after short runs get true shares without a perf clock" {
	for rate in 250 125; do
		run -0 hpcprof run -q --rate $rate crowds yields-often
		between "${lines[0]}" 0 50
		quarters_are_equal
		between "$(cell sched_yield total_pct)" 0.1 30
		between "0$(cell '[not sampled]' total_pct)" 0 5
	done
}

@test "a thread that sleeps only now and then stays on ticks" {
	# The host of a virtual machine can take the core unseen.
	for _ in 1 2 3; do
		run -0 hpcprof run -q crowds naps
		[ "${lines[0]}" != 0 ] || break
	done
	[ "${lines[0]}" = 0 ] || [ "${lines[1]}" = 0 ] || skip "the machine is too busy for it to keep its core"
	same "${lines[0]}" 0
}

@test "threads that need a perf clock and may not have one get a warning" {
	compile cc launch/without_perf.c
	run -0 ./without_perf hpcprof run -q crowds yields
	same "$(records warning 2 | grep -c 'samples may be skewed')" 1
	rm -r hpcprof.data
	run -0 ./without_perf hpcprof run -q crowds yields-often
	same "$(records warning 2)" ""
}

@test "the search for a thread that ticks miss never signals the program that it becomes (S6)" {
	compile cc sampling/threads.c -D_GNU_SOURCE -pthread -static
	mv threads next
	profile threads in-step-exec
	profile threads quick-exec
}

@test "a low rate takes few samples that still add up to the CPU time" {
	profile --rate 20 processes works
	between "$(records cost 5 | sum)" 4 8
	between "$(cell work total_s)" 0.26 0.34
}

@test "--event samples on page faults in place of time" {
	need_perf_events
	profile --event page-faults threads faults
	same "$(records metric 5)" page-faults
	between "$(cell touches self_page-faults)" 9900 10200
	between "0$(cell work self_page-faults)" 0 50
}

@test "--clock wall shows where threads are blocked, with or without frame pointers" {
	for level in -O2 -O0; do
		compile cc sampling/threads.c -D_GNU_SOURCE -pthread "$level"
		profile --clock wall ./threads waits
		between "$(cell dozes total_s)" 0.5 0.8
		between "$(cell joins total_s)" 0.5 0.8
		between "$(cell main total_s)" 0.7 1.1
		between "0$(cell '[broken stack]' total_s)" 0 0.02
	done
}

@test "the default clock leaves blocked time out" {
	profile threads waits
	between "0$(cell dozes total_s)" 0 0.01
}

@test "nothing is sampled during a pause" {
	profile --paused processes works
	same "$(records cost 6 | sum)" 0
	between "$(figure paused_ns hpcprof.data/*/*.prof)" 3e8 "$(records process 13)"
}

@test "stripped LAMMPS has its pair forces on top, with the share that perf finds" {
	need lmp perf
	need_perf_events
	sed -E 's/^run\s.*/run 1000/' /usr/share/lammps/examples/melt/in.melt >in.melt
	perf record -q -e cpu-clock -F 500 hpcprof run -q lmp -in in.melt -log none -screen none
	IFS=$'\t' read -r name _ share _ < <(hpcprof report --format tsv --no-header 2>/dev/null)
	same "$name" "LAMMPS_NS::PairLJCut::compute(int, int)"
	theirs=$(perf report --stdio --comm lmp --percentage relative --sort symbol |
		awk '/PairLJCut::compute/ { print int($1); exit }')
	between "$share" $((theirs - 10)) $((theirs + 10))
	between "0$(cell '[broken stack]' total_pct)" 0 0.5
}
