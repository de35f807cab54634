# Programs that nothing was tuned to, each beside perf at the same rate.

# application_rows NAME COMMAND
application_rows() {
	local record="perf record -q -e cpu-clock --call-graph dwarf -F 250"
	measure seconds plain "$2" perf "$record $2" ours "hpcprof run -q $2"
	row "$1: added to a command of $(printf %.2f "${median[plain]}") s" s "$(added ours)" \
		perf "$(added perf)" 2x
	ROUNDS=1 measure seconds ours 'hpcprof report' perf 'perf report --stdio --children --no-inline'
	row "$1: report" s "${median[ours]}" "perf report" "${median[perf]}" 2x "${peak[ours]}"
	hpcprof clean --keep 1 >/dev/null 2>&1
	row "$1: bytes left" kB "$(calc "$(bytes hpcprof.data) / 1e3")" perf "$(calc "$(bytes perf.data) / 1e3")" 2x
}

# recording_row NAME COMMAND: of two ranks.
recording_row() {
	need eztrace
	rm -rf hpcprof.data ./*_trace
	ROUNDS=1 measure seconds ours "hpcprof record -q mpirun.openmpi -np 2 $2" \
		peer "mpirun.openmpi -np 2 eztrace -t openmpi $2"
	row "$1: bytes left" kB "$(calc "$(bytes hpcprof.data) / 1e3")" EZTrace "$(calc "$(bytes ./*_trace) / 1e3")" 2x
}

bench_application_hpcc() {
	need hpcc perf mpirun.openmpi
	sed '/ Ps$/s/^2/1/' /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt
	application_rows HPCC 'mpirun.openmpi -np 2 hpcc'
	recording_row 'HPCC recorded' hpcc
}

bench_application_gromacs() {
	need gmx perf
	export GMX_MAXBACKUP=-1
	printf '#include "oplsaa.ff/%s.itp"\n' forcefield spce >topol.top
	printf '[ system ]\nwater\n[ molecules ]\n' >>topol.top
	printf '%s\n' 'nsteps = 1500' 'dt = 0.002' 'coulombtype = PME' 'tcoupl = v-rescale' \
		'tc-grps = System' 'tau-t = 0.1' 'ref-t = 300' 'ld-seed = 1' >grompp.mdp
	{ gmx solvate -cs spc216.gro -box 3 -o conf.gro -p topol.top && gmx grompp; } >setup.log 2>&1 ||
		{ tail setup.log && return 1; }
	application_rows GROMACS 'gmx mdrun -ntmpi 1 -ntomp 2'
}

bench_application_espresso() {
	need pw.x perf mpirun.openmpi
	cat >silicon.in <<-'END'
		&control pseudo_dir='/usr/share/espresso/pseudo', outdir='out' /
		&system ibrav=2, celldm(1)=10.2, nat=2, ntyp=1, ecutwfc=50 /
		&electrons /
		ATOMIC_SPECIES
		Si 28.086 Si.pz-vbc.UPF
		ATOMIC_POSITIONS alat
		Si 0 0 0
		Si 0.25 0.25 0.25
		K_POINTS automatic
		6 6 6 1 1 1
	END
	OMP_NUM_THREADS=1 application_rows "Quantum ESPRESSO" 'mpirun.openmpi -np 2 pw.x -in silicon.in'
	OMP_NUM_THREADS=1 recording_row 'Quantum ESPRESSO recorded' 'pw.x -in silicon.in'
}

bench_application_threads() {
	need perf
	cc -O2 -g -pthread -o threads "$BENCH/cost_threads.c"
	application_rows "256 threads" './threads 256'
}

bench_application_python() {
	need perf mpirun.openmpi /usr/bin/python3
	cat >relax.py <<-'END'
		from array import array
		from mpi4py import MPI

		world = MPI.COMM_WORLD
		other = world.size - 1 - world.rank
		line = array("d", range(500))
		for step in range(15000):
		    world.Sendrecv(line[1:2], other, recvbuf=memoryview(line)[-1:], source=other)
		    line[1:-1] = array("d", ((a + b) / 2 for a, b in zip(line, line[2:])))
		    world.allreduce(line[1])
	END
	application_rows mpi4py 'mpirun.openmpi -np 2 /usr/bin/python3 relax.py'
}

# With more ranks than cores, those that wait must yield.
bench_application_many_ranks() {
	need lmp perf mpirun.openmpi
	local job='mpirun.openmpi -np 20 lmp -in in.melt -log none'
	export OMPI_MCA_mpi_yield_when_idle=1
	melt 500
	application_rows "LAMMPS on 20 ranks" "$job"
}

# perf sees no MPI call, and EZTrace takes no sample. Here every call runs with cold caches.
bench_application_crowded_loop() {
	need lmp perf eztrace mpicc.openmpi
	local launch='mpirun.openmpi -np 20' lmp='lmp -in in.melt -log none' peer
	export OMPI_MCA_mpi_yield_when_idle=1
	mpicc.openmpi -O2 -shared -fPIC -D_GNU_SOURCE -I"$ROOT/lib" -o floor.so "$BENCH/floor_mpi.c"
	melt 1000
	measure 'Loop time of' plain "$launch $lmp" ours "hpcprof run -q $launch $lmp" \
		perf "perf record -q -e cpu-clock --call-graph dwarf -F 250 $launch $lmp" \
		EZTrace "$launch eztrace -t openmpi $lmp" floor "$launch env LD_PRELOAD=./floor.so $lmp"
	for peer in perf EZTrace; do
		row "LAMMPS on 20 ranks: added to a loop of $(printf %.2f "${median[plain]}") s" s "$(added ours)" \
			$peer "$(added $peer)" 2x
	done
	row "floor: wrappers that only time its MPI calls" s "$(added floor)" "" "" ""
}

# A timeline is the one result that grows with the length of a run.
bench_application_long_recording() {
	need lmp mpirun.openmpi eztrace
	local steps lmp='lmp -in in.melt -log none' view
	for steps in 1000 10000; do
		melt $steps
		recording_row "LAMMPS recorded for $steps steps" "$lmp"
		hpcprof merge -o run.prof.gz
		row "LAMMPS recorded for $steps steps: bytes, merged with gzip" kB "$(calc "$(bytes run.prof.gz) / 1e3")" \
			"EZTrace, with gzip" "$(calc "$(tar -c ./*_trace | gzip -1 | wc -c) / 1e3")" ""
		measure seconds flat 'hpcprof report' waits 'hpcprof report --view waits' \
			critical-path 'hpcprof report --view critical-path' page 'hpcprof export -o page.html'
		for view in flat waits critical-path page; do
			row "LAMMPS recorded for $steps steps: $view" s "${median[$view]}" "" "" "200 MB peak" "${peak[$view]}"
		done
	done
}
