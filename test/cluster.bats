#!/usr/bin/env bats
# Jobs across test hosts: through a remote shell, and under a real Slurm. It needs root.
# shellcheck disable=SC2016,SC2154
load helpers
load launch
load hosts

setup_file() {
	can_make_hosts || return 0
	build_ranks
	start_hosts
	if command -v slurmctld >/dev/null; then start_slurm; fi
}

teardown_file() {
	[ -z "${HOSTS:-}" ] || stop_hosts
}

setup() {
	[ -n "${HOSTS:-}" ] || skip "test hosts need root and namespaces"
	cd "$BATS_TEST_TMPDIR" || return
	use_hosts
	OPENMPI="mpirun.openmpi --host node-1:2,node-2:2 -np 4"
	HYDRA="mpirun.mpich -hosts node-1:2,node-2:2 -np 4"
}

# passes COMMAND...: from the login host, it makes one whole run of two ranks on each node.
passes() {
	rm -rf hpcprof.data
	run -0 --separate-stderr on login timeout 60 sh -c "$*"
	same "$output" "4 ranks"
	same "$(summaries_in "$stderr")" 1
	is_whole_job 4
	same "$(column host --view ranks)" "node-1 node-1 node-2 node-2"
}

@test "Open MPI's ranks on other hosts are reached outside, inside and through a script" {
	passes "hpcprof run $OPENMPI $OPENMPI_RANKS"
	passes "$OPENMPI $BUILD/bin/hpcprof run $OPENMPI_RANKS"
	passes "hpcprof run sh -c '$OPENMPI $OPENMPI_RANKS; exit'"
}

@test "MPICH's ranks on other hosts are reached outside, inside and through a script" {
	passes "hpcprof run $HYDRA $MPICH_RANKS"
	passes "$HYDRA hpcprof run $MPICH_RANKS"
	passes "hpcprof run sh -c '$HYDRA $MPICH_RANKS; exit'"
}

@test "a hung job across hosts is killed, names its culprit, and merges (F2)" {
	on login sh -c "echo \$\$ >wrapper; exec hpcprof run -q $HYDRA $MPICH_RANKS hang" 3>&- &
	eventually test -e stalled.0 -a -e stalled.1 -a -e stalled.2 -a -e stalled.3
	has_suspect() { [ "$(column verdict --view hang --sort rank)" = "waiting suspect waiting waiting" ]; }
	eventually has_suspect
	contains "$(hpcprof clean)" "still running"
	kill -TERM "$(<wrapper)"
	wait $! || true
	same "$(column state --view ranks)" "killed killed killed killed"
	hpcprof merge -o all.gz hpcprof.data
	same "$(cell 1 verdict --view hang all.gz)" suspect
}

@test "node-local folders are gathered into one run" {
	for command in "hpcprof run -q -o $HOSTS/local/a $HYDRA" "$HYDRA hpcprof run -q -o $HOSTS/local/a"; do
		rm -rf hpcprof.data
		on login timeout 60 sh -c "$command $MPICH_RANKS"
		for host in node-1 node-2; do
			on $host sh -c 'cp -r "$HOSTS/local/a/." hpcprof.data && rm -r "$HOSTS/local/a"'
		done
		is_whole_job 4
	done
}

@test "node-local folders merge on their own nodes, and the parts merge as the whole does" {
	on login timeout 60 sh -c "$HYDRA hpcprof record -q -o $HOSTS/local/b $MPICH_RANKS"
	for host in node-1 node-2; do
		on $host sh -c "hpcprof merge -o $host.prof.gz $HOSTS/local/b && mv $HOSTS/local/b $host"
	done
	hpcprof merge -o all.prof node-2.prof.gz node-1.prof.gz
	same "$(column host --view ranks all.prof)" "node-1 node-1 node-2 node-2"
	hpcprof merge -o - node-1 node-2 | cmp - all.prof
}

@test "mpirun and srun share a merge across hosts, and a worker's death fails it" {
	"$BUILD/test/generate_run" run 40 100
	hpcprof merge -o alone.prof run
	on login timeout 60 sh -c "$HYDRA hpcprof merge -o hydra.prof run"
	cmp hydra.prof alone.prof
	need slurmctld
	on login timeout 60 srun -N 2 --ntasks-per-node 2 hpcprof merge -o srun.prof run
	cmp srun.prof alone.prof
	run ! on login timeout 60 srun -N 2 --ntasks-per-node 2 \
		sh -c '[ $SLURM_PROCID != 2 ] || kill -KILL $$; exec hpcprof merge --patience 3 -o out.prof run'
	contains "$output" "worker 2 of 4 has not turned up"
	same "$(find . -name 'out*' -o -name '.hpcprof-*')" ""
}

@test "equal pids on two hosts get a file each (F7)" {
	for host in node-1 node-2; do
		on $host unshare --pid --fork --mount-proc hpcprof run -q --job both true
	done
	same "$(column host,pid --view ranks)" $'node-1\t2 node-2\t2'
}

@test "a process that no launcher started gets a collector on its host" {
	export -f on
	on login hpcprof run -q bash -c 'on node-2 /bin/sleep 0.1; exit'
	contains "$(column host,program,state --view ranks)" $'node-2\tsleep\tfinished'
}

@test "Chapel's wrapper serves a host whose name no shell variable can hold" {
	compile gcc launch/faults.c -pthread
	CHPL_PERF_CMD=stat CHPL_PERF_USE_CTL=1 on node-1 "$BUILD/share/hpcprof/chapel/hpcprof-chapel" ./faults 5000 enable 1000
	between "$(cell page-faults value --view counters)" 1000 1100
}

@test "srun works outside, inside, through a script and with no environment" {
	need slurmctld
	srun="srun --mpi=pmi2 -N 2 --ntasks-per-node 2"
	passes "hpcprof run $srun $MPICH_RANKS"
	passes "$srun hpcprof run $MPICH_RANKS"
	contains "$(column run --list)" slurm-
	passes "hpcprof run sh -c '$srun $MPICH_RANKS; exit'"
	passes "hpcprof run ${srun/pmi2/pmix} $OPENMPI_RANKS"
	passes "${srun/pmi2/pmix} hpcprof run $OPENMPI_RANKS"
	passes "hpcprof run $srun --export=UCX_TLS,RANKS_SETTLE $MPICH_RANKS"
}

@test "mpirun works in a batch job, where Slurm starts its daemons" {
	need slurmctld
	unset HYDRA_LAUNCHER_EXEC OMPI_MCA_plm_rsh_agent
	printf '#!/bin/sh\n' >job.sh
	for job in "openmpi $OPENMPI_RANKS" "mpich $MPICH_RANKS"; do
		read -r mpi program <<<"$job"
		echo "hpcprof run -q --name $mpi-outside mpirun.$mpi $program"
		echo "mpirun.$mpi hpcprof run -q --name $mpi-inside $program"
	done >>job.sh
	on login timeout 200 sbatch --wait -N 2 --ntasks-per-node 2 job.sh
	same "$(column ranks --list)" "4 4 4 4"
	for label in {openmpi,mpich}-{outside,inside}; do
		same "$(column host --view ranks "$label")" "node-1 node-1 node-2 node-2"
	done
}

@test "a batch job that reaches its time limit keeps its profiles, and names its culprit (F1)" {
	need slurmctld
	cat >job.sh <<-END
		#!/bin/sh
		mkdir outside inside
		(cd outside && hpcprof run srun --overlap --mpi=pmi2 $MPICH_RANKS hang) &
		(cd inside && srun --overlap --mpi=pmi2 hpcprof run $MPICH_RANKS hang)
	END
	job=$(on login sbatch --parsable -N 2 -n 2 --time 1 job.sh)
	eventually test -e outside/stalled.1 -a -e inside/stalled.1
	is_over() { [[ $(on login scontrol show job "$job") == *JobState=TIMEOUT* ]]; }
	# Slurm counts in minutes, and looks at the limits twice a minute.
	on login scontrol update "JobId=$job" EndTime=now+4
	eventually is_over || eventually is_over || eventually is_over
	for run in {outside,inside}/hpcprof.data; do
		same "$(column state --view ranks "$run")" "killed killed"
		same "$(cell 1 verdict --view hang "$run")" suspect
		on login timeout 60 srun -N 2 hpcprof merge -o all.prof.gz "$run"
		same "$(cell 1 verdict --view hang all.prof.gz)" suspect
	done
}
