#!/usr/bin/env bats
# Advice: each finding on a program that has the fault, and none on programs that have not.
load helpers
load mpi
load profiles

# finding KIND COLUMN
finding() {
	cell "$1" "$2" --view advice
}

# Whether ranks have to share cores depends on the machine.
kinds() {
	hpcprof report --view advice --format tsv --no-header --columns kind 2>/dev/null |
		grep -vx shared-core | sort -u | xargs
}

site() {
	echo "$1 ($2:$(line_of "$3" "$2"))"
}

example() {
	"$(mpi_tool mpicc)" -O2 -g -o imbalance "$ROOT/share/examples/imbalance.c" -lm
	timeout 120 hpcprof run "$(mpi_tool mpirun)" -np 2 ./imbalance 2>summary
	contains "$(xargs <summary)" "Rank 0 comes late to MPI_Allreduce"
	same "$(finding imbalance rank)" 0
	contains "$(finding imbalance where)" "total_energy (imbalance.c:"
	contains "$(finding imbalance message)" pair_energy
	between "$(cell load_balance_pct value --view summary)" 55 85
	between "$(hpcprof report --view summary --format tsv | awk '$1 ~ /^(imbalance|load_balance)_pct$/ { sum += $2 } END { print sum }')" 99.99 100.01
}

@test "summary and advice point at the example's imbalance" {
	on_each_mpi example
}

@test "an imbalance is found in one launch of a script, and the other launch adds none" {
	need mpicc.mpich
	program=$(mpi=mpich built patterns)
	hpcprof run -q sh -c "mpirun.mpich -np 1 $program uneven; mpirun.mpich -np 2 $program uneven_halo"
	contains "$(finding imbalance message)" "Rank 1 of launch-2 has the most work. The other rank waits"
	between "$(hpcprof report --view summary --format tsv | awk '$1 ~ /^(imbalance|load_balance)_pct$/ { sum += $2 } END { print sum }')" 99.99 100.01
}

imbalances() {
	scenario 3 patterns uneven
	same "$(kinds) $(finding imbalance rank)" "imbalance 1"
	same "$(finding imbalance where)" "$(site uneven patterns.c 'after uneven work')"
	between "$(finding imbalance seconds)" 0.6 1
	scenario 3 patterns uneven_on_two_lines
	same "$(finding imbalance rank)" 1
	scenario 3 patterns late_for_reduce
	same "$(finding imbalance rank)" 2
	scenario 2 patterns uneven_halo
	same "$(finding imbalance rank)" 1
	contains "$(finding imbalance message)" "mostly in MPI_Sendrecv"
}

@test "imbalance names the late rank, from whichever line, with a root, and in an exchange" {
	on_each_mpi imbalances
}

habits() {
	scenario 2 faults one_by_one
	same "$(kinds) $(finding one-by-one rank)" "one-by-one 0"
	same "$(finding one-by-one where)" "$(site one_by_one faults.c 'MPI_Send(&values[i]')"
	scenario 2 patterns flood
	same "$(kinds)" tiny-messages
	contains "$(finding tiny-messages message)" "200000 tiny messages of about 8 bytes"
	scenario 2 patterns to_self
	same "$(kinds)" self-messages
	contains "$(finding self-messages message)" "1000 messages"
	OMPI_MCA_mpi_yield_when_idle=0 scenario 2 patterns spins_on_test
	same "$(kinds) $(finding busy-polling rank)" "busy-polling 0"
	same "$(finding busy-polling where)" "$(site spins_on_test patterns.c spinning)"
}

@test "wasteful habits are found at their sites" {
	on_each_mpi habits
}

errors() {
	scenario 2 faults errors
	contains "$(finding mpi-error message)" "MPI_Send returned an error (MPI_ERR_RANK) 2 times on ranks 0-1"
	contains "$(finding mpi-error message)" "MPI_Waitall returned an error (MPI_ERR_IN_STATUS)"
	scenario 2 faults forgotten
	contains "$(finding open-request message)" "MPI_Irecv left 1 request never completed on rank 1"
	scenario 2 patterns never_received
	same "$(kinds) $(finding unreceived-send rank)" "unreceived-send 0"
	contains "$(finding unreceived-send message)" "2 messages from rank 0 to rank 1"
	same "$(finding unreceived-send where)" "$(site never_received patterns.c 'two are not')"
	scenario 2 faults two_roots
	contains "$(finding collective-mismatch message)" "rank 0 called MPI_Bcast with root 0"
	contains "$(finding collective-mismatch message)" "rank 1 called MPI_Bcast with root 1"
	scenario 2 patterns lone_broadcast
	same "$(finding collective-mismatch where)" "$(site lone_broadcast patterns.c 'root alone')"
	scenario 2 faults no_finalize || true
	contains "$(finding no-finalize message)" "never reached by ranks 0-1"
	scenario 2 faults aborts || true
	contains "$(finding no-finalize message)" "called MPI_Abort with code 7."
	same "$(finding no-finalize where)" "$(site aborts faults.c 'WORLD, 7')"
}

@test "errors are found, each once for all its ranks" {
	on_each_mpi errors
}

crowded() {
	launch 2 taskset -c "$(taskset -cp $$ | grep -o '[0-9]*$')" "$(built patterns)" crowded
	contains "$(finding shared-core message)" "ranks 0-1 had about 2 busy threads for 1 core"
}

@test "ranks that are bound to one core are told so" {
	on_each_mpi crowded
}

healthy() {
	scenario 3 patterns even
	same "$(kinds)" ""
}

@test "an even program gets no finding" {
	on_each_mpi healthy
}

@test "with no findings, advice says so" {
	hpcprof run -q true
	contains "$(hpcprof report --view advice)" "No findings"
}

@test "a run that waited for cores says so, and a failed one is not called clean" {
	profile a.prof <<<"main 1000"
	lacks "$(hpcprof report --view summary a.prof)" "busy host"
	sed '/^thread/s/$/\t0-63\t3000000000/' a.prof >busy.prof
	same "$(cell core_wait_pct value --view summary busy.prof)" 75
	contains "$(hpcprof report --view summary busy.prof)" "busy host  threads waited for a core 75.0%"
	contains "$(hpcprof report --view advice busy.prof)" "often waited for a core"
	profile serial.prof rank=-1 <<<"main 1000"
	sed -i '/^thread/s/$/\t0\t3000000000/' serial.prof
	contains "$(cell shared-core message --view advice serial.prof)" "the program had about 4 busy threads for 1 core"
	profile failed.prof state=failed <<<"main 1000"
	contains "$(hpcprof report --view advice failed.prof)" "but the program failed"
}

@test "LAMMPS gets no false alarm" {
	need lmp mpirun.openmpi
	mpi=openmpi launch 2 lmp -in /usr/share/lammps/examples/melt/in.melt -log none -screen none
	same "$(cell MPI_Send calls --view mpi)" 2034
	same "$(kinds)" ""
}

@test "HPCC gets no false alarm" {
	need hpcc mpirun.openmpi
	[ -e /usr/share/doc/hpcc/examples/_hpccinf.txt ] || skip "hpcc's example input is not installed"
	sed '/ Ps$/s/^2/1/' /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt
	OMPI_MCA_mpi_yield_when_idle=0 mpi=openmpi launch 2 hpcc
	between "$(cell MPI_Testany calls --view mpi)" 1e6 1e12
	same "$(kinds)" ""
}
