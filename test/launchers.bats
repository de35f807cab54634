#!/usr/bin/env bats
# The wrappers outside and inside launchers, on one host.
# shellcheck disable=SC2016,SC2154
load helpers
load launch

setup_file() {
	build_ranks
}

# as_rank RANK RANKS JOB COMMAND...: in the environment that srun would give.
as_rank() {
	SLURM_PROCID=$1 SLURM_NTASKS=$2 SLURM_JOB_ID=$3 SLURM_STEP_ID=0 "${@:4}"
}

@test "a job is one run with one summary and no launcher in it, outside and inside (M18)" {
	for job in "mpirun.openmpi $OPENMPI_RANKS" "mpirun.mpich $MPICH_RANKS"; do
		read -r launcher program <<<"$job"
		for command in "hpcprof run $launcher -np 4" "$launcher -np 4 hpcprof run"; do
			rm -rf hpcprof.data
			# shellcheck disable=SC2086
			run -0 --separate-stderr $command "$program"
			same "$output" "4 ranks"
			same "$(summaries_in "$stderr")" 1
			is_whole_job 4
			same "$(cell processes value --view summary)" 4
			same "$(find hpcprof.data -name '.*')" ""
		done
	done
}

@test "ranks are reached through a script, and its shell is no rank (M18)" {
	for job in "mpirun.openmpi -np 3 $OPENMPI_RANKS" "mpirun.mpich -np 3 $MPICH_RANKS"; do
		rm -rf hpcprof.data
		printf '#!/bin/sh\ncd /\n%s\necho done\n' "$job" >job.sh
		chmod +x job.sh
		run -0 --separate-stderr hpcprof run ./job.sh
		same "$output" $'3 ranks\ndone'
		is_whole_job 3
	done
}

@test "a rank's wrapper shell and children count toward it (M18)" {
	printf '#!/bin/sh\n/bin/echo "$1"\n"$2"\nexit 0\n' >wrapper.sh
	chmod +x wrapper.sh
	run -0 --separate-stderr hpcprof run sh -c 'mpirun.mpich -np 2 ./wrapper.sh "a  b" "$0"; exit' "$MPICH_RANKS"
	same "$(sort <<<"$output")" $'2 ranks\na  b\na  b'
	is_whole_job 2
	same "$(column program --view ranks)" "ranks ranks"
}

@test "each launch of a script is a world of its own, the same in each repeat" {
	hpcprof run -q -r 2 sh -c "mpirun.mpich -np 2 $MPICH_RANKS; mpirun.openmpi -np 1 $OPENMPI_RANKS"
	same "$(column world,rank --view ranks)" $'launch-1\t0 launch-1\t1 launch-2\t0'
	same "$(cell MPI_Barrier calls --view mpi)" 30
	hpcprof run -q sh -c "mpirun.mpich -np 2 $MPICH_RANKS; mpirun.mpich -np 2 $MPICH_RANKS"
	same "$(column world,rank --view ranks)" $'launch-1\t0 launch-1\t1 launch-2\t0 launch-2\t1'
	same "$(column name,world,calls --view comms --sort world --filter '^world$' | xargs -n 3 | cut -d' ' -f2 | xargs)" "launch-1 launch-2"
}

@test "two runs of a script match by rank, communicator and site" {
	for label in a b; do
		hpcprof run -q --name $label sh -c "mpirun.mpich -np 2 $MPICH_RANKS; exit"
	done
	for view in ranks comms sites; do
		run -0 --separate-stderr hpcprof diff a b --view $view --format tsv --no-header --columns name,presence
		between "${#lines[@]}" 1 100
		lacks "$output" vanished
	done
}

@test "spawned ranks are a world of their own (M20)" {
	for command in "hpcprof run -q mpirun.openmpi -np 2" "mpirun.openmpi -np 2 hpcprof run -q"; do
		for scene in spawn spawn-multiple; do
			# shellcheck disable=SC2086
			OMPI_MCA_btl=self,vader,tcp timeout 60 $command "$OPENMPI_RANKS" $scene
			same "$(column rank,world --view ranks)" $'0\t 1\t 0\tspawn-1 1\tspawn-1'
			same "$(cell MPI_Barrier calls --view mpi)" 40
		done
	done
}

@test "several programs in one launch are all measured, with the launcher's own options" {
	hpcprof run -q timeout 60 mpirun.mpich -genv A b -np 1 "$MPICH_RANKS" : -env C=d -np 2 "$MPICH_RANKS"
	is_whole_job 3
	rm -r hpcprof.data
	hpcprof run -q mpirun.openmpi -x HOME -np 1 "$OPENMPI_RANKS" : -np 2 "$OPENMPI_RANKS"
	is_whole_job 3
}

@test "a launcher that passes on no environment is still followed" {
	hpcprof run -q mpirun.mpich -genvnone -genv UCX_TLS self,sm -np 2 "$MPICH_RANKS"
	is_whole_job 2
}

@test "a program in the current folder is found as the launcher would find it" {
	cp "$OPENMPI_RANKS" local_program
	hpcprof run -q mpirun.openmpi -np 2 local_program
	is_whole_job 2
}

@test "rank 0 gets the launcher's input" {
	for launcher in mpirun.openmpi mpirun.mpich; do
		same "$(echo in | timeout 60 hpcprof run -q $launcher -np 1 cat)" in
	done
}

@test "the user's own fork agent still runs" {
	OMPI_MCA_orte_fork_agent="env SEEN=yes" run -0 hpcprof run -q mpirun.openmpi -np 1 printenv SEEN
	same "$output" yes
}

@test "an abort or a crash keeps the launcher's status and every rank's calls (F1)" {
	for job in "mpirun.openmpi $OPENMPI_RANKS" "mpirun.mpich $MPICH_RANKS"; do
		read -r launcher program <<<"$job"
		for scene in abort crash; do
			run timeout 60 "$launcher" -np 3 "$program" $scene
			expected=$status
			run timeout 60 hpcprof run -q "$launcher" -np 3 "$program" $scene
			# Hydra's status depends on which of its ranks it has reaped before it kills the rest.
			[ "$launcher$scene" = mpirun.mpichcrash ] || same "$status" "$expected"
			[ "$status" != 0 ]
			same "$(cell MPI_Barrier calls --view mpi)" 30
			lacks "$(column state --view ranks)" running
		done
	done
}

@test "a launcher's signal reaches a rank once" {
	compile gcc launch/count_signals.c
	setsid env PMI_RANK=0 PMI_SIZE=1 hpcprof run -q ./count_signals >count 3>&- &
	eventually test -s ready
	kill -s RTMIN+1 -- -$!
	kill -s RTMIN+1 $!
	sleep 0.3
	kill -TERM $!
	wait $!
	same "$(<count)" 2
}

@test "a rank dies with its wrapper's stand-in, and survives its collector" {
	compile gcc launch/count_signals.c
	PMI_RANK=0 PMI_SIZE=1 hpcprof run -q ./count_signals 3>&- &
	eventually test -s ready
	kill -KILL $!
	eventually test ! -e "/proc/$(<ready)"
	ended() { [ "$(column state --view ranks)" = killed ]; }
	eventually ended

	rm ready
	PMI_RANK=0 PMI_SIZE=1 hpcprof run -q ./count_signals >count 3>&- &
	eventually test -s ready
	kill -KILL $(($(ps -o ppid= -p "$(<ready)")))
	kill -TERM $!
	wait $!
	same "$(<count)" 0
}

@test "rank and job come from Slurm, PMIx, PALS and Flux" {
	for variables in \
		'SLURM_JOB_ID=7 SLURM_STEP_ID=2 SLURM_NTASKS=2 SLURM_PROCID' \
		'SLURM_JOB_ID=7 SLURM_STEP_ID=3 SLURM_NTASKS=2 SLURM_PROCID=0 PMIX_NAMESPACE=other@1 PMIX_RANK' \
		'PALS_APID=9a-b7 PALS_RANKID' \
		'FLUX_JOB_ID=f3Ab FLUX_JOB_SIZE=2 FLUX_TASK_RANK'; do
		rm -rf hpcprof.data
		for rank in 1 0; do
			# shellcheck disable=SC2086
			env $variables=$rank hpcprof run -q true
		done
		same "$(column ranks --list)" 2
		same "$(column rank --view ranks)" "0 1"
	done
}

@test "a launcher's variables outrank Slurm's, and a batch shell is no rank" {
	export SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_NTASKS=2
	hpcprof run -q -r 2 true
	hpcprof run -q true
	same "$(column repeats --list)" "2 1"
	rm -r hpcprof.data
	unset SLURM_JOB_ID
	SLURM_STEP_ID=0 mpirun.mpich -np 3 hpcprof run -q "$MPICH_RANKS"
	is_whole_job 3
}

@test "only the last rank prints the summary, in whatever order they end" {
	for rank in 3 6 0 1 5 2; do
		run -0 as_rank $rank 7 42 hpcprof run true
		same "$output" ""
	done
	run -0 as_rank 4 7 42 hpcprof run true
	contains "$output" "7 ranks"
}

@test "a job id that comes again makes a new run, after a killed one too (F8)" {
	for rank in 0 1 0 0 1; do
		as_rank $rank 2 42 hpcprof run -q true
	done
	same "$(column run --list)" "slurm-42.0 slurm-42.0-2 slurm-42.0-3"
	same "$(column ranks --list | tr ' ' '\n' | sort | paste -sd' ')" "1 2 2"
}

@test "two jobs that share a collection at once stay apart (F8)" {
	mpirun.mpich -np 2 hpcprof run -q --name two "$MPICH_RANKS" 3>&- &
	mpirun.mpich -np 3 hpcprof run -q --name three "$MPICH_RANKS"
	wait $!
	same "$(cell MPI_Barrier calls --view mpi two)" 20
	same "$(cell MPI_Barrier calls --view mpi three)" 30
}

@test "repeats are refused inside a launcher" {
	run -125 as_rank 0 2 42 hpcprof run -r 2 true
	contains "$output" "inside a launcher"
	[ ! -e hpcprof.data ]
}

@test "a program that starts MPI by itself is measured, with its children" {
	hpcprof run -q "$OPENMPI_RANKS"
	is_whole_job 1
}

@test "the wrapper goes in the right place of a launcher's command line, or nowhere" {
	"$BUILD/test/launchers"
}
