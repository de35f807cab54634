#!/usr/bin/env bats
# The view of hangs, on running and killed jobs.
# shellcheck disable=SC2034 # mpi.bash reads mpi and OPTIONS
load helpers
load mpi

# start RANKS PROGRAM SCENARIO: runs it in the background, until stop.
start() {
	local program
	program=$(built "$2")
	rm -rf hpcprof.data
	nice hpcprof run -q "$(mpi_tool mpirun)" -np "$1" "$program" "$3" >job.log 2>&1 3>&- &
	job=$!
}

descendants() {
	local child
	for child in $(pgrep -P "$1"); do
		echo "$child"
		descendants "$child"
	done
}

# Kills every process of the job at once, hpcprof too, as a batch system does.
stop() {
	[ -n "${job-}" ] || return 0
	# shellcheck disable=SC2046
	kill -KILL "$job" $(descendants "$job") 2>/dev/null || true
	wait "$job" 2>/dev/null || true
	job=
}

teardown() {
	stop
}

# column NAME: that column for all ranks.
column() {
	hpcprof report --view hang --format tsv --no-header --columns "$1" "${@:2}" 2>/dev/null | paste -sd,
}

page() {
	COLUMNS=400 hpcprof report --view hang
}

# eventually COMMAND...: waits until it succeeds.
eventually() {
	local tries
	for ((tries = 0; tries < 150; tries++)); do
		! "$@" 2>/dev/null || return 0
		sleep 0.2
	done
	page
	"$@"
}

has_verdicts() {
	same "$(column verdict)" "$1"
}

has_calls() {
	between "$(cell MPI_Allreduce calls --view mpi --rank 1)" 25 1e9
}

both_receive() {
	start 2 stalls both_receive
	eventually has_verdicts suspect,suspect
	stop
	has_verdicts suspect,suspect
	same "$(column call) $(column peer) $(column tag)" "MPI_Recv,MPI_Recv 1,0 40,41"
	same "$(cell 0 where --view hang)" "both_receive (stalls.c:$(line_of '40 + rank' stalls.c))"
	contains "$(page)" "Deadlock: rank 0 waits in MPI_Recv for rank 1, which waits in MPI_Recv for rank 0"
	contains "$(cell hang message --view advice)" "Deadlock: rank 0 waits"
}

@test "a deadlock in MPI_Recv is shown after every process was killed (F2)" {
	on_each_mpi both_receive
}

one_spins() {
	start 4 hangs one_spins
	eventually has_verdicts waiting,waiting,suspect,waiting
	kill -0 "$job"
	shown=$(page)
	stop
	contains "$shown" "Suspect: rank 2 never entered MPI_Barrier in one_spins (hangs.c:$(line_of 'without rank 2' hangs.c))"
	contains "$shown" "stayed outside MPI in spin_forever (hangs.c:"
	contains "$shown" " old, from while the job ran"
	[[ $shown =~ $'\n'0-1,3\ +waiting\ +MPI_Barrier ]]
}

@test "a running job's rank that never enters a collective is named, with where it spins" {
	on_each_mpi one_spins
}

one_sleeps() {
	start 2 stalls one_sleeps
	eventually has_verdicts waiting,suspect
	kill -TERM "$job"
	wait "$job" || true
	has_verdicts waiting,suspect
	[[ $(cell 1 where --view hang) == "oversleep (stalls.c:"*"), calling sleep" ]]
	contains "$(page)" "from when the job ended"
}

@test "a sleeping rank is named after the job was ended" {
	on_each_mpi one_sleeps
}

open_barrier() {
	start 2 stalls open_barrier
	eventually has_verdicts waiting,suspect
	stop
	same "$(cell barriers value --view summary)" 2
	same "$(cell imbalance kind --view advice)" ""
}

@test "a wait that never ends is no imbalance, and its barrier was not passed" {
	on_each_mpi open_barrier
}

lone_barrier() {
	start 3 stalls lone_barrier
	eventually has_verdicts suspect,waiting,waiting
	stop
	contains "$(page)" "rank 0 called MPI_Barrier in lone_barrier"
	contains "$(page)" "ranks 1-2 called MPI_Finalize"
	same "$(cell collective-mismatch rank --view advice)" 0
}

@test "a barrier that only rank 0 calls, while the others finalize, blames rank 0" {
	on_each_mpi lone_barrier
}

receive_ring() {
	start 4 hangs receive_ring
	eventually has_verdicts suspect,suspect,suspect,waiting
	stop
	contains "$(page)" "for rank 2, which waits in MPI_Recv for rank 0: a cycle"
}

@test "a cycle blames its members, and not a rank that waits behind it" {
	on_each_mpi receive_ring
}

halo() {
	start 4 hangs halo
	eventually has_verdicts waiting,waiting,waiting,suspect
	stop
	same "$(column peer)" 1,2,3,
}

@test "a stall that spreads through a halo exchange is traced to its source" {
	on_each_mpi halo
}

@test "a message with the wrong tag is pointed out" {
	mpi=${MPIS[0]}
	need "$(mpi_tool mpicc)"
	start 4 hangs wrong_tag
	eventually has_verdicts suspect,waiting,waiting,waiting
	contains "$(page)" "Rank 1 did send to rank 0, so compare their tags"
}

@test "part of a job may hang while the rest goes on" {
	mpi=${MPIS[0]}
	need "$(mpi_tool mpicc)"
	start 4 hangs half_stuck
	eventually has_verdicts progressing,suspect,progressing,waiting
	same "$(cell 3 comm --view hang)" half
}

@test "a job that was making progress when it was killed accuses no one" {
	mpi=${MPIS[0]}
	need "$(mpi_tool mpicc)"
	start 4 hangs keeps_going
	eventually has_calls
	stop
	has_verdicts progressing,progressing,progressing,progressing
	contains "$(page)" "No suspects"
	same "$(cell hang kind --view advice)" ""
}

@test "a stopped rank is the suspect, whatever call it is in, until it goes on" {
	mpi=${MPIS[0]}
	need "$(mpi_tool mpicc)"
	start 3 hangs keeps_going
	eventually has_calls
	pid=$(cell 1 pid --view hang)
	kill -STOP "$pid"
	eventually has_verdicts waiting,suspect,waiting
	contains "$(page)" "Suspect: rank 1 got stopped by a signal or a debugger"
	same "$(cell hang rank --view advice)" 1
	kill -CONT "$pid"
	eventually has_verdicts progressing,progressing,progressing
	kill -STOP "$pid"
	eventually has_verdicts waiting,suspect,waiting
	stop
	has_verdicts waiting,suspect,waiting
}

@test "a rank whose profile ends long before the others' points to its host, and to no deadlock" {
	awk -v ranks=4 -v job=ring -f "$PROGRAMS/mpi/large_job.awk"
	sed -i 's/\tkilled\t/\trunning\t/' job/*.prof
	same "$(column verdict job)" suspect,suspect,suspect,suspect
	sed -i 's/running\t10000000000/running\t3000000000/' job/rank2.prof
	same "$(column verdict job)" waiting,waiting,suspect,waiting
	contains "$(hpcprof report --view hang job)" "Suspect: rank 2 fell silent on node0"
}

@test "nor does one that is killed in the middle of a step as long as its others" {
	mpi=${MPIS[0]}
	need "$(mpi_tool mpicc)"
	start 2 hangs long_steps
	eventually test -e late-in-step
	stop
	has_verdicts progressing,waiting
	contains "$(page)" "this job has gone on after waits of"
}

@test "a rank that crashed is named, and not those that the launcher then killed" {
	mpi=${MPIS[0]}
	need "$(mpi_tool mpicc)"
	scenario 2 hangs one_crashes || true
	same "$(column verdict | grep -o suspect | wc -l) $(cell 1 verdict --view hang)" "1 suspect"
	contains "$(page)" "crashed (Segmentation fault)"
	same "$(cell no-finalize rank --view advice)" 1
	contains "$(cell no-finalize message --view advice)" "Rank 1 crashed (Segmentation fault)"
}

@test "a finished job has nothing to show" {
	mpi=${MPIS[0]}
	need "$(mpi_tool mpicc)"
	scenario 3 patterns ring
	has_verdicts finished,finished,finished
}

@test "hangs of 10,000 ranks fit one screen" {
	while read -r kind ranks suspects sentence; do
		awk -v ranks="$ranks" -v job="$kind" -f "$PROGRAMS/mpi/large_job.awk"
		same "$(column verdict job | grep -o suspect | wc -l)" "$suspects"
		COLUMNS=80 run -0 hpcprof report --view hang job
		contains "${output//$'\n'/ }" "$sentence"
		between "${#lines[@]}" 4 20
	done <<-'EOF'
		barrier 10000 1 Suspect: rank 777 never entered MPI_Barrier
		ring 10000 10000 and so on in a cycle of 10000 ranks
		pairs 1000 1000 There are 500 separate deadlocks
		anyone 1000 1 for any rank
		lost 1000 0 Ranks wait for rank 777, of which the run has no profile
	EOF
}

@test "knots of waiting are found in random graphs" {
	"$BUILD/test/wait_graph"
}

@test "a stall is written within 5 s whatever came before it, and long steps cost no writes" {
	"$BUILD/test/stall_watch"
}
