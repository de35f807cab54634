# What exact measurement adds: instrumented functions, regions, tasks and OpenMP.
# shellcheck disable=SC2154 # measure() sets median

# instrumented_rows LABEL SHORT LONG: two commands. The long one is mostly past the start of throttling.
instrumented_rows() {
	local peer
	printf '%s\n' BEGIN_INCLUDE_LIST main END_INCLUDE_LIST >main.tau
	BEFORE='rm -rf uftrace.data*' measure ns_per_op plain "$2" timed "hpcprof run -q --no-throttle $2" \
		uftrace "uftrace record --no-libcall --max-stack 2000 $2"
	peer=$(added uftrace)
	row "timed call$1" ns "$(added timed)" uftrace "$peer" 4x
	measure ns_per_op plain "$3" throttled "hpcprof run -q --throttle-calls 100 --throttle-us 1000 $3" \
		excluded "hpcprof run -q --no-throttle --select main.tau $3"
	row "throttled call$1" ns "$(added throttled)" uftrace "$peer" "<5"
	row "excluded call$1" ns "$(added excluded)" uftrace "$peer" "<5"
}

build_api() {
	cc -O2 -I"$BUILD/include" -I"$ROOT/lib" -pthread -o api "$BENCH/cost_api.c"
}

bench_instrumented() {
	need uftrace
	cc -O2 -finstrument-functions -o calls "$BENCH/cost_calls.c"
	instrumented_rows "" "./calls 1000000" "./calls 10000000"
	build_api
	measure ns_per_op clock './api clock 5000000'
	row "floor of a timed call: two readings of the clock" ns "$(calc "2 * ${median[clock]}")" "" "" ""
}

bench_instrumented_shapes() {
	need uftrace
	cc -O2 -finstrument-functions -o shapes "$BENCH/cost_shapes.c"
	instrumented_rows ", 4,096 functions in turn" "./shapes wide 3000000" "./shapes wide 40000000"
	instrumented_rows ", 4,096 functions at random" "./shapes scattered 3000000" "./shapes scattered 20000000"
	instrumented_rows ", direct recursion 1,000 deep" "./shapes direct 3000000" "./shapes direct 20000000"
	instrumented_rows ", mutual recursion 1,000 deep" "./shapes mutual 3000000" "./shapes mutual 20000000"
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

bench_api_python() {
	need python3
	cp "$BUILD/include/hpcprof.py" "$BENCH/cost_api.py" .
	measure ns_per_op empty 'python3 cost_api.py empty' plain 'python3 cost_api.py region' \
		ours 'hpcprof run -q python3 cost_api.py region' floor 'python3 cost_api.py ctypes' \
		peer 'python3 -m cProfile -o profile cost_api.py empty'
	row "region, Python" ns "$(added ours)" "cProfile, empty with" \
		"$(calc "${median[peer]} - ${median[empty]}")" 2x
	row "floor of a region from Python: two calls by ctypes" ns "${median[floor]}" "" "" ""
	row "region without hpcprof, Python" ns "${median[plain]}" "an empty with" "${median[empty]}" ""
}

# openmp_row FEATURE TARGET THREADS WORKLOAD PEER PEER_COMMAND
openmp_row() {
	local team="env OMP_NUM_THREADS=$3 OMP_PROC_BIND=true"
	BEFORE='rm -rf hpcprof.data uftrace.data* ./*_trace' measure ns_per_op plain "$team $4" \
		ours "$team hpcprof run -q $4" peer "$team $6"
	row "$1, team of $3" ns "$(added ours)" "$5" "$(added peer)" "$2"
}

# EZTrace sees no tasks on libgomp. uftrace records their making, their bodies and the waits.
bench_openmp_libgomp() {
	need gcc uftrace eztrace
	gcc -O2 -fopenmp -o tasks "$BENCH/cost_tasks.c"
	gcc -O2 -fopenmp -pg -o tasks-pg "$BENCH/cost_tasks.c"
	gcc -O2 -fopenmp -o regions "$BENCH/cost_parallel.c"
	openmp_row "OpenMP task, libgomp" "<80, 2x" 1 './tasks 500000' uftrace 'uftrace record ./tasks-pg 500000'
	openmp_row "OpenMP task, libgomp" "<80, 2x" 2 './tasks 500000' uftrace 'uftrace record ./tasks-pg 500000'
	openmp_row "OpenMP region, libgomp" 2x 2 ./regions EZTrace 'eztrace -t openmp ./regions'
}

# Two threads that steal empty tasks from each other vary by more than measuring costs.
bench_openmp_libomp() {
	need clang eztrace
	clang -O2 -fopenmp -o tasks "$BENCH/cost_tasks.c"
	clang -O2 -fopenmp -o regions "$BENCH/cost_parallel.c"
	openmp_row "OpenMP task, libomp" "<80, 2x" 1 './tasks 500000' EZTrace 'eztrace -t ompt ./tasks 500000'
	openmp_row "OpenMP task, libomp, run at once" "<80, 2x" 2 './tasks 500000 own' \
		EZTrace 'eztrace -t ompt ./tasks 500000 own'
	clang -O2 -D_GNU_SOURCE -I"$ROOT/lib" -shared -fPIC -o floor.so "$BENCH/floor_ompt.c"
	OMP_NUM_THREADS=2 OMP_PROC_BIND=true measure ns_per_op plain './tasks 500000 own' \
		floor 'env OMP_TOOL_LIBRARIES=./floor.so ./tasks 500000 own'
	row "floor of that task: OMPT's calls, each reading the clock" ns "$(added floor)" "" "" ""
	openmp_row "OpenMP region, libomp" 2x 2 ./regions EZTrace 'eztrace -t ompt ./regions'
}
