#!/usr/bin/env bats
# hpcprof.h and its Fortran and Python modules: regions, tasks and control.

load helpers
load programs/instrument/helpers

region() {
	cell "$1" "$2" --view regions
}

task() {
	cell "$1" "$2" --view tasks
}

# Links and runs the Fortran test program against the module as it is installed.
compile_fortran() {
	need gfortran
	gfortran -O2 -Wall -Werror -std=f2003 "$BUILD/include/hpcprof.f90" "$PROGRAMS/api/module.f90" -o module
}

python_module() {
	need python3
	cp "$PROGRAMS/api/module.py" "$BUILD/include/hpcprof.py" .
}

need_page_faults() {
	hpcprof stat -q -e page-faults true
	between "$(cell page-faults value --view counters)" 1 1e9 2>/dev/null || skip "page faults cannot be counted"
}

@test "a program needs no library, however it is linked, and runs without hpcprof" {
	for flags in "-std=c99 -D_POSIX_C_SOURCE=199309L" "-no-pie" "-static" "-DHPCPROF_DISABLE" "-flto"; do
		read -ra words <<<"$flags"
		compile gcc api/regions.c -Wall -Wextra -pedantic -Werror "${words[@]}"
		same "$(./regions)" "done"
		[[ $flags == -no-pie || $flags == -flto ]] || continue
		profile ./regions
		same "$(region inner calls)" 2
	done
}

@test "regions nest, overlap and recur, with or without instrumented functions" {
	for how in compile instrument; do
		"$how" gcc api/regions.c
		profile ./regions
		same "$(region outer calls) $(region inner calls) $(region inner parent)" "1 2 outer"
		between "$(region inner total_s)" 0.2 "$(region outer total_s)"
		between "$(region outer self_s)" 0.1 "$(region inner total_s | awk '{ print $1 + 1 }')"
		between "$(region outer total_s)" 0.3 5
		same "$(region recursive calls) $(region recursive total_s)" "10 $(region recursive self_s)"
		between "$(region second total_s)" 0.1 5
		between "$(region first total_s)" 0 0.09
		same "$(region second calls) $(region 'step 0' calls) $(region 'step 2' calls)" "1 10 10"
	done
}

@test "a region may begin and end in other functions, and both keep their own times" {
	instrument gcc api/regions.c
	profile ./regions
	same "$(region open-ended calls) $(cell opens calls) $(cell closes calls)" "1 1 1"
	between "$(region open-ended total_s)" 0.1 5
	between "$(cell closes total_s)" 0.15 5
	between "$(cell opens total_s)" 0 0.04
	contains "$(paths)" "main/closes 1"
}

@test "--region limits measured calls and samples to the time inside it" {
	instrument gcc api/regions.c
	profile ./regions
	for source in calls samples; do
		run -0 hpcprof report --format tsv --region inner --source "$source"
		contains "$output" in_inner
		lacks "$output" in_outer
	done
}

@test "odd names stay text, and an end without a beginning is reported" {
	compile gcc api/regions.c
	profile ./regions $'tab\there' "" "$(printf '%05000d' 0)" '!left open'
	same "$(region 'tab\there' calls) $(region '[unnamed]' calls) $(region "$(printf '%01024d' 0)" calls)" "1 1 1"
	same "$(region '!left open' calls)" 1
	contains "$(COLUMNS=200 hpcprof report --view regions)" "not open: 'never begun'"
}

@test "tasks have latency, and an own time without nested tasks and waits" {
	compile gcc api/tasks.c -pthread
	profile ./tasks
	same "$(task parent calls) $(task child calls)" "1 2"
	between "$(task parent latency_s)" 0.1 5
	between "$(task parent total_s)" 0.3 5
	between "$(task parent self_s)" 0.1 "$(task parent total_s | awk '{ print $1 - 0.2 }')"
	between "$(task child mean_s)" 0.05 2
	same "$(task child self_s)" "$(task child total_s)"
	between "$(task parent pct)" 20 80
	run -0 hpcprof report --view tasks
	contains "$output" "total task time"
	contains "$output" "utilisation by thread 1: "
	same "$(hpcprof report --view utilisation --format tsv --no-header --columns thread,tasks)" $'1\t3'
}

@test "a task that never stops has its time, and a stray stop is reported" {
	compile gcc api/tasks.c -pthread
	profile ./tasks more
	between "$(task unfinished total_s)" 0.1 5
	contains "$(hpcprof report --view tasks)" "a task was stopped on a thread where"
}

@test "a timeline links each task to its submission" {
	compile gcc api/tasks.c -pthread
	timeout 60 hpcprof record -q ./tasks
	same "$(hpcprof report --view calls --format tsv --no-header --columns thread,name --filter '^(parent|child)$')" \
		$'1\tparent\n1\tchild\n1\tchild'
	between "$(cell parent latency_s --view tasks --from 0)" 0.1 5
}

@test "the thread-pool example sorts, and each of its tasks is counted" {
	gcc -O2 -pthread -I"$BUILD/include" "$ROOT/share/examples/thread-pool/pool.c" -o pool
	same "$(profile ./pool)" "sorted 2097152 numbers"
	same "$(task sort calls) $(task 'split and merge' calls)" "64 63"
}

@test "C++ scope guards close when an exception passes them" {
	for compiler in g++ clang++; do
		compile "$compiler" api/guards.cpp -std=c++11 -Wall -Wextra -pedantic -Werror
		profile ./guards
		same "$(region 'thrown through' calls) $(task failing calls)" "3 3"
		between "$(region whole self_s)" 0.15 5
	done
}

@test "with --paused nothing counts until the program enables measuring" {
	instrument gcc api/control.c
	profile --paused ./control
	same "$(cell wanted calls) $(cell touch calls) $(region touch calls) $(cell unwanted calls)" "1 1 1 "
	between "$(region all total_s)" 0.2 "$(cell wanted total_s | awk '{ print $1 + 0.25 }')"
	lacks "$(hpcprof report --source samples --format tsv)" unwanted
}

@test "the summary shows the time in pauses, and says if measuring never began" {
	instrument gcc api/control.c
	profile --paused ./control
	between "$(cell paused_s value --view summary)" 0.01 60
	lacks "$(hpcprof report 2>&1)" "paused throughout"
	contains "$(hpcprof run --paused sleep 0.1 2>&1)" "measuring was paused throughout"
	same "$(cell blocked_pct value --view summary)" ""
}

@test "the Fortran module names regions and tasks, and pauses" {
	compile_fortran
	same "$(./module)" "done"
	profile --paused ./module
	same "$(region solve calls) $(task sweep calls) $(region unwanted calls)" "5 5 "
}

@test "the Python module names regions, and pauses" {
	python_module
	same "$(python3 module.py)" 0.1
	same "$(profile --paused python3 module.py)" 0.1
	same "$(region step calls) $(region step parent) $(region raises calls)" "5 größe 1"
	between "$(region größe total_s)" 0.1 5
	between "$(region raises total_s)" 0 0.09
}

@test "Python's regions count alike by the runtime's own methods and by ctypes, and leak nothing" {
	python_module
	profile python3 - <<-'END' >out
		import contextlib, sys, hpcprof
		solve = hpcprof.region("solve")
		before = sys.getrefcount(solve), sys.getrefcount(None)
		for _ in range(10000):
		    with solve:
		        pass
		print(type(type(solve).__exit__).__name__, sys.getrefcount(solve) - before[0],
		      abs(sys.getrefcount(None) - before[1]) < 100)
		with contextlib.ExitStack() as stack:
		    print(stack.enter_context(solve) is solve)
	END
	same "$(xargs <out) $(region solve calls)" "method_descriptor 0 True True 10001"
	sed -i s/hpcprof_python_method/an_older_runtime_lacks_it/ hpcprof.py
	same "$(profile --paused python3 module.py)" 0.1
	same "$(region step calls) $(region step parent) $(region raises calls)" "5 größe 1"
}

@test "enable and disable act on counters under stat and run, from each language" {
	need_page_faults
	compile gcc api/control.c
	compile_fortran
	python_module
	for tool in stat run; do
		timeout 60 hpcprof "$tool" -q --paused -e page-faults ./control
		between "$(cell page-faults value --view counters)" 1000 1500
		timeout 60 hpcprof "$tool" -q --paused -e page-faults ./module
		between "$(cell page-faults value --view counters)" 1 700
		timeout 60 hpcprof "$tool" -q --paused -e page-faults python3 module.py
		between "$(cell page-faults value --view counters)" 1000 1500
	done
}
