# What exact measurement adds: instrumented functions, regions, tasks and OpenMP.
# shellcheck disable=SC2154 # measure() sets median

# build_cost_library: cost.h as ./libcost.so, for Python and Fortran.
build_cost_library() {
	cc -O2 -shared -fPIC -o libcost.so -include "$BENCH/cost.h" -x c /dev/null
	cp "$BENCH/cost.py" .
}

# instrumented_rows LABEL COMMAND
instrumented_rows() {
	printf '%s\n' BEGIN_INCLUDE_LIST main END_INCLUDE_LIST >main.tau
	cc -O2 -D_GNU_SOURCE -I"$ROOT/lib" -shared -fPIC -o floor.so "$BENCH/floor_hooks.c"
	BEFORE='rm -rf hpcprof.data uftrace.data*' measure_in_turns plain "$2" floor "env LD_PRELOAD=./floor.so $2" \
		throttled "hpcprof run -q --throttle-calls 10 --throttle-us 1000 $2" \
		excluded "hpcprof run -q --no-throttle --select main.tau $2" \
		timed "hpcprof run -q --no-throttle $2" uftrace "uftrace record --no-libcall --max-stack 2000 $2"
	row "timed call$1" ns "$(added timed)" uftrace "$(added uftrace)" 4x
	row "floor of that call: hooks that only read the clock" ns "$(added floor)" "" "" ""
	row "throttled call$1" ns "$(added throttled)" uftrace "$(added uftrace)" "<5"
	row "excluded call$1" ns "$(added excluded)" uftrace "$(added uftrace)" "<5"
}

build_api() {
	cc -O2 -I"$BUILD/include" -I"$ROOT/lib" -pthread -o api "$BENCH/cost_api.c"
}

bench_instrumented() {
	need uftrace
	cc -O2 -finstrument-functions -o calls "$BENCH/cost_calls.c"
	instrumented_rows "" "./calls 70000"
	build_api
	measure ns_per_op clock './api clock 200000'
	row "floor of a timed call: two readings of the clock" ns "$(calc "2 * ${median[clock]}")" "" "" ""
}

bench_instrumented_shapes() {
	need uftrace
	cc -O2 -finstrument-functions -o shapes "$BENCH/cost_shapes.c"
	instrumented_rows ", 4,096 functions in turn" "./shapes wide 204800"
	instrumented_rows ", 4,096 functions at random" "./shapes scattered 200000"
	instrumented_rows ", direct recursion 1,000 deep" "./shapes direct 200000"
	instrumented_rows ", mutual recursion 1,000 deep" "./shapes mutual 200000"
}

# api_rows LABEL REGION_COMMAND TASK_COMMAND
api_rows() {
	measure ns_per_op plain "$2" ours "hpcprof run -q $2"
	row "region$1" ns "$(added ours)" "" "" "<30"
	row "region call without hpcprof$1" ns "$(calc "${median[plain]} / 2")" "" "" "<2"
	measure ns_per_op plain "$3" ours "hpcprof run -q $3"
	row "task$1" ns "$(added ours)" "" "" "<80"
	row "task call without hpcprof$1" ns "$(calc "${median[plain]} / 3")" "" "" "<2"
}

bench_api() {
	build_api
	api_rows ", C" "./api region 4000000" "./api task 4000000"
	api_rows ", C, 8 threads" "./api region 1000000 8" "./api task 1000000 8"
}

bench_api_fortran() {
	need gfortran
	gfortran -O2 -o api "$BUILD/include/hpcprof.f90" "$BENCH/cost_api.f90"
	api_rows ", Fortran" "./api region" "./api task"
}

# Under hpcprof a region runs no Python code, and so takes less time than without. The row therefore
# holds its whole time against what cProfile adds.
bench_api_python() {
	need python3
	local loop='cost_api.py' python
	python=$(python3 -c 'import sys; print(sys.executable)')
	build_cost_library
	cp "$BUILD/include/hpcprof.py" "$BENCH/$loop" .
	measure_in_turns plain "$python $loop empty 20000" peer "$python -m cProfile -o profile $loop empty 20000" \
		alone "$python $loop region 20000" ours "hpcprof run -q $python $loop region 20000"
	row "region, Python, its whole time" ns "${median[ours]}" "cProfile, empty with" "$(added peer)" 2x
	row "region without hpcprof, Python" ns "${median[alone]}" "an empty with" "${median[plain]}" ""
	measure_in_turns plain "$python $loop decorated 20000" ours "hpcprof run -q $python $loop decorated 20000" \
		peer "$python -m cProfile -o profile $loop decorated 20000"
	row "region as a decorator, Python" ns "$(added ours)" cProfile "$(added peer)" ""
}

# openmp_row FEATURE TARGET THREADS WORKLOAD PEER PEER_COMMAND [FLOOR FLOOR_COMMAND]
openmp_row() {
	# Threads that are left spinning would take a core from the next turn.
	local team="env OMP_NUM_THREADS=$3 OMP_PROC_BIND=true KMP_BLOCKTIME=1 GOMP_SPINCOUNT=30000" floor=()
	[ -z "${7:-}" ] || floor=(floor "$team $8")
	BEFORE='rm -rf hpcprof.data uftrace.data* ./*_trace' measure_in_turns plain "$team $4" \
		ours "$team hpcprof run -q $4" "${floor[@]}" peer "$team $6"
	row "$1, team of $3" ns "$(added ours)" "$5" "$(added peer)" "$2"
	[ -z "${7:-}" ] || row "floor of that $7" ns "$(added floor)" "" "" ""
}

# EZTrace sees no tasks on libgomp. uftrace records their making, their bodies and the waits.
bench_openmp_libgomp() {
	need gcc uftrace eztrace
	gcc -O2 -fopenmp -o tasks "$BENCH/cost_tasks.c"
	gcc -O2 -fopenmp -pg -o tasks-pg "$BENCH/cost_tasks.c"
	gcc -O2 -fopenmp -D_GNU_SOURCE -DREADS_CLOCK -I"$ROOT/lib" -o tasks-floor "$BENCH/cost_tasks.c"
	gcc -O2 -fopenmp -o regions "$BENCH/cost_parallel.c"
	openmp_row "OpenMP task, libgomp" "<80, 2x" 1 './tasks 20000' uftrace 'uftrace record ./tasks-pg 20000'
	openmp_row "OpenMP task, libgomp" "<80, 2x" 2 './tasks 20000' uftrace 'uftrace record ./tasks-pg 20000' \
		"task: three readings of the clock" './tasks-floor 20000'
	openmp_row "OpenMP task, libgomp, run at once" "<80, 2x" 2 './tasks 20000 own' \
		uftrace 'uftrace record ./tasks-pg 20000 own'
	openmp_row "OpenMP region, libgomp" 2x 2 './regions 5000' EZTrace 'eztrace -t openmp ./regions 5000'
}

# Two threads that steal empty tasks from each other vary by more than measuring costs.
bench_openmp_libomp() {
	need clang eztrace
	local least="OMPT's calls, each reading the clock" tool=OMP_TOOL_LIBRARIES=./floor.so
	clang -O2 -fopenmp -o tasks "$BENCH/cost_tasks.c"
	clang -O2 -fopenmp -o regions "$BENCH/cost_parallel.c"
	clang -O2 -D_GNU_SOURCE -I"$ROOT/lib" -shared -fPIC -o floor.so "$BENCH/floor_ompt.c"
	openmp_row "OpenMP task, libomp" "<80, 2x" 1 './tasks 20000' EZTrace 'eztrace -t ompt ./tasks 20000'
	openmp_row "OpenMP task, libomp, run at once" "<80, 2x" 2 './tasks 20000 own' \
		EZTrace 'eztrace -t ompt ./tasks 20000 own' "task: $least" "$tool ./tasks 20000 own"
	openmp_row "OpenMP region, libomp" 2x 2 './regions 5000' EZTrace 'eztrace -t ompt ./regions 5000' \
		"region: $least" "$tool ./regions 5000"
}
