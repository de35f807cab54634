# What measuring adds to an MPI call, beside EZTrace.
# shellcheck disable=SC2154 # the harness sets median and peak

# mpi_row FEATURE TARGET RANKS WRAPPER WORKLOAD [PEER]: with a PEER, beside EZTrace.
mpi_row() {
	local launcher="${MPIRUN:-mpirun.openmpi --bind-to none} -np $3" theirs=
	local commands=(plain "$launcher $5" ours "$launcher hpcprof $4 -q $5")
	[ -z "${6:-}" ] || commands+=(peer "$launcher eztrace -t openmpi $5")
	# A recording's collector would do some of its work in the turns of others.
	local method=(measure_in_turns)
	[ "$4" = run ] || method=(measure ns_per_op)
	BEFORE='rm -rf hpcprof.data ./*_trace' "${method[@]}" "${commands[@]}"
	[ -z "${6:-}" ] || theirs=$(added peer)
	row "$1" ns "$(added ours)" "${6:-}" "$theirs" "$2"
}

# mpi_floor_row WORKLOAD
mpi_floor_row() {
	local launcher='mpirun.openmpi --bind-to none -np 1'
	mpicc.openmpi -O2 -D_GNU_SOURCE -I"$ROOT/lib" -shared -fPIC -o floor.so "$BENCH/floor_mpi.c"
	measure_in_turns plain "$launcher $1" floor "$launcher env LD_PRELOAD=./floor.so $1"
	row "floor of an MPI call: a wrapper that only times it" ns \
		"$(added floor)" "" "" ""
}

bench_mpi_call() {
	need mpicc.openmpi mpicc.mpich eztrace
	mpicc.openmpi -O2 -o calls "$BENCH/cost_mpi.c"
	mpicc.openmpi -O2 -pthread -o kinds "$BENCH/cost_mpi_kinds.c"
	mpicc.mpich -O2 -o calls-mpich "$BENCH/cost_mpi.c"
	mpi_row "MPI call from C" "<45" 1 run './calls 20000' EZTrace
	mpi_floor_row './calls 20000'
	MPIRUN=mpirun.mpich mpi_row "MPI call from C, MPICH" "<45" 1 run './calls-mpich 20000'
	mpi_row "MPI call from 2 threads" "<60" 1 run './kinds threads 20000'
	mpi_row "MPI call, 10,000 requests outstanding" "<60" 1 run './kinds outstanding 20000'
	mpi_row "MPI_Test in a loop" "<45" 1 run './kinds test 100000' EZTrace
	mpi_row "MPI ping-pong, one way (2 calls)" "<90" 2 run './kinds pingpong 20000' EZTrace
}

bench_mpi_fortran() {
	need mpifort.openmpi mpifort.mpich eztrace
	build_cost_library
	mpifort.openmpi -O2 -o module "$BENCH/cost_mpi.F90" ./libcost.so
	mpifort.openmpi -O2 -DUSE_F08 -o f08 "$BENCH/cost_mpi.F90" ./libcost.so
	mpifort.mpich -O2 -DUSE_F08 -o f08-mpich "$BENCH/cost_mpi.F90" ./libcost.so
	mpi_row "MPI call from Fortran, use mpi" "<60" 1 run './module 20000' EZTrace
	mpi_row "MPI call from Fortran, use mpi_f08" "<60" 1 run './f08 20000'
	MPIRUN=mpirun.mpich mpi_row "MPI call from Fortran, use mpi_f08, MPICH" "<60" 1 run './f08-mpich 20000'
}

bench_mpi_python() {
	need mpirun.openmpi eztrace
	/usr/bin/python3 -c 'import mpi4py' 2>/dev/null || need python3-mpi4py
	build_cost_library
	cp "$BENCH/cost_mpi.py" .
	mpi_row "MPI call from Python, mpi4py" "<60" 1 run "/usr/bin/python3 cost_mpi.py 5000" EZTrace
}

bench_mpi_traced() {
	local iterations=500000 launcher='mpirun.openmpi -np 1'
	need mpicc.openmpi eztrace
	mpicc.openmpi -O2 -o calls "$BENCH/cost_mpi.c"
	mpi_row "traced MPI call, a core to spare" 3x 1 record "./calls $iterations" EZTrace
	MPIRUN="taskset -c 0 mpirun.openmpi --bind-to none" \
		mpi_row "traced MPI call, on one core" 3x 1 record "./calls $iterations" EZTrace
	rm -rf hpcprof.data ./*_trace
	$launcher hpcprof record -q ./calls $iterations >/dev/null
	$launcher eztrace -t openmpi ./calls $iterations &>/dev/null
	row "traced MPI call, size" bytes "$(calc "$(bytes hpcprof.data) / 4 / $iterations")" \
		EZTrace "$(calc "$(bytes ./*_trace) / 4 / $iterations")" 2x
}
