#!/usr/bin/env bats
# Waits and the critical path of real MPI programs: see the scenes in programs/timeline/waits.c.
load helpers

MPIS=(openmpi mpich)

# play MPI FOLDER SCENES [RECORD OPTION...]
play() {
	# shellcheck disable=SC2086
	timeout 200 hpcprof record -q -o "$2" "${@:4}" "mpirun.$1" -np 3 "$BATS_FILE_TMPDIR/waits.$1" $3
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	for mpi in "${MPIS[@]}"; do
		compile "mpicc.$mpi" timeline/waits.c -fno-optimize-sibling-calls
		mv waits "waits.$mpi"
		play "$mpi" "$mpi" "sender receiver progress wildcard order persistent probe split collectives paused"
	done
}

# causes RUN CALL: "kind rank cause_rank" of the long waits in that call, such as "MPI_Recv in sender".
causes() {
	hpcprof report --view waits --format tsv --columns kind,rank,cause_rank,seconds,waited_in "$1" |
		awk -F'\t' -v call="$2" 'index($5, call " (") == 1 && $4 > 0.2 { print $1, $2, $3 }' | sort | paste -sd,
}

# on_both CALL CAUSES
on_both() {
	for mpi in "${MPIS[@]}"; do
		same "$(causes "$BATS_FILE_TMPDIR/$mpi" "$1")" "$2"
	done
}

@test "a late sender is named, with the function that made it late" {
	on_both "MPI_Recv in sender" "late-sender 0 1"
	for mpi in "${MPIS[@]}"; do
		contains "$(cell late-sender where --view waits --filter 'Recv in sender' "$BATS_FILE_TMPDIR/$mpi")" \
			"slow_work, then MPI_Send in sender (waits.c:"
	done
}

@test "a late receiver holds up a synchronous send and a large non-blocking one" {
	on_both "MPI_Ssend in receiver" "late-receiver 0 2"
	on_both "MPI_Wait in receiver" "late-receiver 1 2"
}

@test "a receiver that posts early but comes back late holds up the send" {
	on_both "MPI_Ssend in progress" "late-receiver 0 1"
}

@test "a wildcard receive waits for the rank whose message it got" {
	on_both "MPI_Recv in wildcard" "late-sender 0 2"
}

@test "messages go to receives in the order of posting, not of completion" {
	on_both "MPI_Wait in order" "late-sender 0 1"
	on_both "MPI_Waitany in order" ""
}

@test "persistent requests and probes wait like any other" {
	on_both "MPI_Wait in persistent" "late-sender 0 2"
	on_both "MPI_Probe in probe" "late-sender 2 1"
	on_both "MPI_Recv in probe" ""
}

@test "a sub-communicator has its own messages and members, shown as world ranks" {
	on_both "MPI_Recv in split" "late-sender 0 2"
	on_both "MPI_Allreduce in split" "collective 2 0"
}

@test "a broadcast waits for its root, a reduction's root for the last, and all in an allreduce" {
	on_both "MPI_Bcast in collectives" "collective 0 1,collective 2 1"
	on_both "MPI_Wait in collectives" "collective 0 2,collective 1 2"
	on_both "MPI_Reduce in collectives" "collective 2 0"
}

@test "messages during one rank's pause do not shift the later ones" {
	on_both "MPI_Recv in paused" "late-sender 0 1"
}

@test "the log shows each call's arguments" {
	for mpi in "${MPIS[@]}"; do
		log=$(hpcprof report --view calls --format tsv --columns rank,name,detail "$BATS_FILE_TMPDIR/$mpi" | tr '\t' ' ')
		contains "$log" "1 MPI_Send peer=0 tag=7 count=3 type=MPI_INT bytes=12 comm=world"
		contains "$log" "0 MPI_Recv peer=2 tag=12 count=4 type=MPI_INT bytes=4 comm=world any-source any-tag"
		contains "$log" "0 MPI_Irecv peer=any tag=0 count=1 type=MPI_INT comm=world"
		contains "$log" "2 MPI_Bcast root=1 count=1 type=MPI_INT bytes=4 comm=world"
		contains "$log" "2 MPI_Send peer=0 tag=0 count=1 type=MPI_INT bytes=4 comm=split"
	done
}

@test "the whole range of time gives the profile's counts and bytes" {
	for mpi in "${MPIS[@]}"; do
		for view in "mpi --columns name,calls,bytes_sent,bytes_recv" matrix sizes; do
			# shellcheck disable=SC2206
			report=(hpcprof report --format tsv --view $view "$BATS_FILE_TMPDIR/$mpi")
			same "$("${report[@]}" --from 0 | sort)" "$("${report[@]}" | sort)"
		done
	done
}

@test "a real job's waits survive hosts whose clocks are seconds apart (R3)" {
	cp -r "$BATS_FILE_TMPDIR"/openmpi/*/ run
	for skew in 1:5 2:-7; do
		profile=$(echo run/rank"${skew%:*}"-*.prof)
		start=$(sed -n 2p "$profile" | cut -f 9)
		sed -i -E "2s/^(([^\t]*\t){6})[^\t]*/\1host$skew/; 2s/$start/$((start + ${skew#*:} * 1000000000))/" "$profile"
	done
	same "$(causes run "MPI_Recv in sender")" "late-sender 0 1"
	same "$(causes run "MPI_Wait in collectives")" "collective 0 2,collective 1 2"
	contains "$(hpcprof report --view waits run)" "ranks 1-2: the host's clock was off by"
}

@test "the critical path goes from rank to rank, past work that held nobody up" {
	play openmpi run chain
	same "$(hpcprof report --view critical-path --filter 'slow|later' --format tsv --no-header --columns name,rank run | xargs)" \
		"slow_work 1 later_work 2"
	between "$(cell slow_work seconds --view critical-path run)" 0.22 0.38
	between "$(cell later_work seconds --view critical-path run)" 0.14 0.26
	same "$(cell side_work seconds --view critical-path run)" ""
}

@test "with --keep-last, ranks whose timelines begin at different times still match" {
	play openmpi run flood --keep-last --limit 100k
	same "$(grep -l '^from' run/*/*.trace | wc -l)" 2
	same "$(hpcprof report --view waits --format tsv --columns kind,cause_rank,where,seconds --filter Bsend run |
		awk -F'\t' '$4 > 0.2 && NR > 1 { print $1, $2 }')" "late-sender 1"
}

@test "--ranks records those ranks only, and reports say what is missing" {
	play openmpi run sender --ranks 0-1
	same "$(find run -name '*.trace' | grep -o 'rank[0-9]' | sort | xargs)" "rank0 rank1"
	same "$(causes run "MPI_Recv in sender")" "late-sender 0 1"
	contains "$(hpcprof report --view waits run)" "rank 2: no timeline"
	same "$(cell MPI_Init calls --view mpi run)" 3
	run -2 hpcprof report --view calls --rank 2 run
	contains "$output" "no timeline of the chosen ranks"
}

@test "the critical path goes through each launch of a script" {
	local launch="mpirun.mpich -np 3 $BATS_FILE_TMPDIR/waits.mpich sender"
	timeout 100 hpcprof record -q -o run sh -c "$launch; $launch; $launch"
	between "$(cell slow_work seconds --view critical-path run)" 1 1.4
}

@test "recording inside the launcher gives the same waits" {
	timeout 100 mpirun.mpich -np 3 hpcprof record -q -o run "$BATS_FILE_TMPDIR/waits.mpich" wildcard
	same "$(causes run "MPI_Recv in wildcard")" "late-sender 0 2"
}

@test "ranks killed in MPI_Wait have waited, and the critical path ends on the one that was not" {
	compile mpicc.openmpi timeline/stuck.c
	run ! timeout 100 hpcprof record -q mpirun.openmpi -np 3 ./stuck
	same "$(causes hpcprof.data "MPI_Wait in main")" "unfinished 0 ,unfinished 2 "
	run -0 hpcprof report --view critical-path --format csv --columns name,rank
	lacks "$output" MPI_Wait
	contains "$output" "[not running],1"
}
