# Programs that nothing was tuned to, each beside perf at the same rate.

# application_rows NAME COMMAND
application_rows() {
	local record="perf record -q -e cpu-clock --call-graph dwarf -F 250"
	measure seconds plain "$2" perf "$record $2" ours "hpcprof run -q $2"
	row "$1: whole command, over $(printf %.2f "${median[plain]}") s plain" times \
		"$(calc "${median[ours]} / ${median[plain]}")" perf "$(calc "${median[perf]} / ${median[plain]}")" ""
	ROUNDS=1 measure seconds ours 'hpcprof report' perf 'perf report --stdio --children --no-inline'
	row "$1: report" s "${median[ours]}" "perf report" "${median[perf]}" 2x "${peak[ours]}"
	hpcprof clean --keep 1 >/dev/null 2>&1
	row "$1: bytes left" kB "$(calc "$(bytes hpcprof.data) / 1e3")" perf "$(calc "$(bytes perf.data) / 1e3")" 2x
}

bench_application_hpcc() {
	need hpcc perf mpirun.openmpi
	sed '/ Ps$/s/^2/1/' /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt
	application_rows HPCC 'mpirun.openmpi -np 2 hpcc'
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
}

bench_application_threads() {
	need perf
	cc -O2 -g -pthread -o threads "$BENCH/cost_threads.c"
	application_rows "256 threads" './threads 256'
}
