#!/usr/bin/env bats
# What is counted of MPI's calls, on each MPI.
# shellcheck disable=SC2317,SC2030,SC2031,SC2034,SC2154 # on_each_mpi calls check and sets $mpi

load helpers
load mpi

@test "messages are counted by size, peer and call (M5)" {
	check() {
		scenario 2 messages sizes
		same "$(traffic Send 0)" "11 11 5070 0 0"
		same "$(traffic Recv 1)" "11 0 0 11 5070"
		same "$(records mpi_size 0 least_bytes count | awk '{ n[$1] += $2 }
			END { print n[0], n[8], n[4096] }')" "3 7 1"
		same "$(peers '*')" "1 11 5070 0 0,0 0 0 11 5070"
		same "$(records mpi_call 0 path | sort -u | xargs)" "MPI_Finalize MPI_Init MPI_Send"
	}
	on_each_mpi check
}

@test "every way to end a request counts its message once (M8)" {
	check() {
		scenario 2 messages completions
		same "$(traffic Irecv 0)" "17 0 0 16 80080"
		same "$(traffic 'Isend|Issend' 1)" "17 17 80100 0 0"
		same "$(peers '*')" "1 17 80100 17 80100,0 17 80100 17 80100"
		same "$(totals '.*' '*' open_requests errors)" "0 0"
		same "$(records mpi_rank '*' unsure_messages | xargs)" "0 0"
	}
	on_each_mpi check
}

@test "a test returns at once when nothing has come (M9)" {
	check() {
		scenario 2 messages early_test
		same "$(totals Testsome '*' calls empty_polls)" "2 2"
		same "$(traffic Irecv '*')" "2 0 0 2 8"
	}
	on_each_mpi check
}

@test "persistent requests count at each start, not when made (M13)" {
	check() {
		scenario 2 messages persistent
		same "$(traffic 'Send_init|Recv_init' 0)" "2 0 0 0 0"
		same "$(traffic Start 0)" "40 20 240 20 240"
		same "$(traffic Startall 0)" "30 30 360 30 360"
		same "$(totals '.*' '*' open_requests)" 0
	}
	on_each_mpi check
}

@test "matched probes lead to the real sender" {
	check() {
		scenario 2 messages matched
		same "$(traffic Mrecv 1), $(traffic Imrecv 1)" "2 0 0 1 7, 1 0 0 1 9"
		same "$(peers '*')" "1 2 16 0 0,0 0 0 2 16"
		same "$(records mpi_comm 0 members | tail -1)" 1-0
	}
	on_each_mpi check
}

@test "wildcards give world ranks and the bytes that came (M14)" {
	check() {
		scenario 4 messages wildcards
		same "$(peers 0); $(peers 3)" "2 1 10 0 0; 1 0 0 1 11"
		same "$(peers 1)" "2 0 0 1 30,3 1 11 0 0"
		same "$(peers 2)" "0 0 0 1 10,1 1 30 0 0"
		same "$(records mpi_comm 0 members remote_members | tail -2 | paste -sd';')" "2,0 0;2,0 3,1"
		# The world, four selves, two halves and one between them; and all members agree.
		same "$(records mpi_comm '*' id collectives digest | sort -u | wc -l)" 8
	}
	on_each_mpi check
}

@test "MPI_PROC_NULL adds a call but no message or peer (M15)" {
	check() {
		scenario 2 messages halo
		same "$(traffic Sendrecv 0), $(traffic Sendrecv_replace 0)" "1 1 8 0 0, 1 0 0 1 16"
		same "$(traffic 'Isend|Irecv' 0), $(traffic 'Isend|Irecv' 1)" "2 1 32 0 0, 2 0 0 1 32"
		same "$(peers '*')" "1 2 40 1 16,0 1 16 2 40"
		same "$(totals '.*' '*' open_requests)" 0
	}
	on_each_mpi check
}

@test "3 GiB are counted in full (M16)" {
	check() {
		(($(awk '/MemAvailable/ { print $2 }' /proc/meminfo) > 8000000)) || skip "needs 8 GB"
		scenario 2 messages huge
		same "$(traffic 'Send|Recv' '*')" "2 1 3221225472 1 3221225472"
		! has_mpi4 || same "$(traffic 'Send_c|Recv_c' '*')" "2 1 3221225472 1 3221225472"
	}
	on_each_mpi check
}

@test "MPI-4's exchanges, partitions, persistent collectives and sessions are counted" {
	check() {
		has_mpi4 || return 0
		scenario 2 messages mpi4
		same "$(traffic Isendrecv 0), $(traffic Start '*')" "1 1 12 1 12, 2 1 80 1 80"
		same "$(peers '*')" "1 2 92 1 12,0 1 12 2 92"
		same "$(traffic Startall 0), $(traffic Alltoallv_c 0)" "3 0 24 0 24, 1 0 24 0 24"
		same "$(records mpi_comm '*' name collectives digest | grep -c "^world 4 ")" 2
		same "$(records mpi_comm '*' name digest | grep ^world | uniq | wc -l)" 1
		scenario 2 messages session
		same "$(peers '*')" "1 1 16 1 16,0 1 16 1 16"
	}
	on_each_mpi check
}

@test "a datatype's size is not that of the freed one whose handle it got" {
	check() {
		scenario 1 messages types
		same "$(totals Sendrecv 0 sent_bytes received_bytes self_messages)" "40 40 4"
	}
	on_each_mpi check
}

@test "MPI_Pcontrol pauses and resumes counting (M19)" {
	check() {
		scenario 2 messages pcontrol
		same "$(traffic Send 0), $(traffic Recv 1)" "20 20 20 0 0, 20 0 0 20 20"
		same "$(records mpi_peer '*' paused_sent paused_received | xargs)" "10 0 0 10"
	}
	on_each_mpi check
}

@test "errno passes through calls unchanged (S4)" {
	check() {
		same "$(scenario 1 messages keeps_errno)" \
			"$(timeout 60 "$(mpi_tool mpirun)" -np 1 "$(built messages)" keeps_errno)"
		same "$(totals Send 0 calls)" 3
	}
	on_each_mpi check
}

@test "threads that reuse each other's handles keep their own counts (M7, M10)" {
	check() {
		scenario 1 messages threads
		same "$(traffic 'Isend|Irecv' 0)" "160000 80000 360000 80000 360000"
		same "$(records mpi_call 0 path comm received_bytes | awk '/Irecv/ && $3 == $2 * 10000' | wc -l)" 8
		same "$(totals '.*' 0 open_requests)" 0
	}
	on_each_mpi check
}

@test "a request may be completed by another thread" {
	check() {
		scenario 1 messages other_threads_wait
		same "$(totals Irecv 0 received_messages received_bytes)" "8 40"
		same "$(totals '.*' 0 open_requests)" 0
	}
	on_each_mpi check
}

@test "spawned ranks are kept apart from their parents (M20)" {
	mpi=openmpi
	need mpicc.openmpi
	OMPI_MCA_btl=self,vader,tcp OMPI_MCA_btl_tcp_if_include=lo scenario 2 messages spawn
	same "$(records mpi_peer 0 peer sent_bytes received_bytes | sort | paste -sd,)" "-3 0 6,-3 6 0"
	same "$(records mpi_comm '*' name id | grep ^world | sort | uniq -c | awk '{ print $1 }' | xargs)" "2 2"
	same "$(hpcprof report --view ranks --format tsv --no-header | cut -f1 | sort | xargs)" "0 0 1 1"
}

@test "communicators made and freed in a loop do not grow the profile" {
	check() {
		scenario 1 messages churn
		same "$(totals Barrier 0 calls)" 500
		between "$(records mpi_comm 0 id | wc -l)" 3 10
	}
	on_each_mpi check
}

@test "rooted collectives count their bytes and leave ignored arguments alone (M4)" {
	check() {
		scenario 3 collectives rooted
		same "$(moved Bcast); $(moved Reduce)" "8/8 8/0 8/8; 12/0 12/12 12/0"
		same "$(moved Gather); $(moved Gatherv)" "8/0 8/24 8/0; 4/0 8/24 12/0"
		same "$(moved Scatter); $(moved Scatterv)" "0/16 48/16 0/16; 0/4 24/8 0/12"
		same "$(records mpi_comm '*' name collectives digest | grep ^world | uniq | cut -d' ' -f2)" 7
	}
	on_each_mpi check
}

@test "the other collectives count their bytes" {
	check() {
		scenario 3 collectives everyone
		same "$(moved Allreduce); $(moved Scan); $(moved Exscan)" "8/8 8/8 8/8; 4/4 4/4 4/4; 4/0 4/4 4/4"
		same "$(moved Reduce_scatter); $(moved Reduce_scatter_block)" "24/4 24/8 24/12; 24/8 24/8 24/8"
		same "$(moved Allgather); $(moved Allgatherv)" "8/24 8/24 8/24; 4/24 8/24 12/24"
		same "$(moved Alltoall); $(moved Alltoallv)" "24/24 24/24 24/24; 24/12 24/24 24/36"
		same "$(moved Alltoallw); $(moved Iallgather)" "17/3 17/12 17/36; 4/12 4/12 4/12"
		same "$(records mpi_comm '*' name collectives digest | grep ^world | uniq | cut -d' ' -f2)" 13
	}
	on_each_mpi check
}

@test "collectives between groups and among neighbours count their bytes" {
	check() {
		scenario 3 collectives between_groups
		same "$(moved Bcast); $(moved Gather); $(moved Allgather)" "8/0 0/0 8/8; 0/12 0/0 12/0; 4/4 4/4 4/8"
		same "$(records mpi_comm '*' name collectives digest | grep ^inter | uniq | cut -d' ' -f2)" 3
		scenario 3 collectives neighbors
		same "$(moved Neighbor_allgather); $(moved Neighbor_alltoall)" "8/8 8/16 8/8; 12/12 24/24 12/12"
		same "$(moved Neighbor_alltoallv)" "12/0 0/4 0/8"
	}
	on_each_mpi check
}

@test "one-sided calls count their bytes" {
	check() {
		scenario 3 collectives one_sided
		same "$(traffic Put 0), $(traffic Get 0), $(traffic Accumulate 0)" "2 0 8 0 0, 1 0 0 0 12, 1 0 16 0 0"
		same "$(traffic Get_accumulate 0), $(traffic Fetch_and_op 0)" "1 0 0 0 20, 1 0 4 0 4"
		same "$(traffic Rget 0)" "1 0 0 0 24"
		same "$(records mpi_comm '*' name collectives digest | grep ^window | uniq | cut -d' ' -f2)" 3
	}
	on_each_mpi check
}

@test "a file's calls count once, with the bytes really read (M17)" {
	check() {
		scenario 3 collectives files
		same "$(traffic File_write_all 0)" "1 0 40 0 0"
		same "$(traffic File_read_at 0), $(traffic File_iread_at 0)" "1 0 0 0 20, 1 0 0 0 28"
		same "$(totals '.*' 0 calls)" 12
	}
	on_each_mpi check
}

@test "waste leaves its evidence" {
	check() {
		scenario 2 faults one_by_one
		same "$(totals Send 0 adjacent_messages)" 999
		scenario 1 faults polling
		same "$(totals Iprobe 0 empty_polls)" 1000
		between "$(totals Iprobe 0 repeated_polls)" 900 999
	}
	on_each_mpi check
}

@test "forgotten requests and unreceived sends leave their evidence" {
	check() {
		scenario 2 faults forgotten
		same "$(records mpi_call '*' path open_requests | grep -v ' 0$' | xargs)" "MPI_Ibsend 1 MPI_Irecv 1"
		same "$(records mpi_peer '*' peer sent_messages last_send)" "1 2 MPI_Send"
	}
	on_each_mpi check
}

@test "calls that fail count as errors and move nothing" {
	check() {
		scenario 2 faults errors
		same "$(totals 'Send|Ssend' 1 calls errors sent_bytes)" "2 2 0"
		same "$(totals Waitall 1 errors)" 1
		same "$(totals Irecv 1 received_bytes open_requests)" "8 0"
		same "$(records mpi_rank 1 unsure_messages)" 1
	}
	on_each_mpi check
}

@test "counting goes on after an error handler jumps out of a call" {
	check() {
		scenario 1 faults handler_jumps
		same "$(totals Send 0 calls), $(totals Barrier 0 calls)" "1, 5"
	}
	on_each_mpi check
}

@test "ranks that disagree on a root have different digests" {
	check() {
		scenario 2 faults two_roots
		same "$(records mpi_collective '*' site number root bytes | grep Bcast | xargs)" \
			"MPI_Bcast 1 0 8 MPI_Bcast 1 1 8"
		same "$(records mpi_comm '*' name digest | grep ^world | uniq | wc -l)" 2
	}
	on_each_mpi check
}

@test "MPI_Abort and a missing MPI_Finalize are on record" {
	check() {
		run -7 scenario 2 faults aborts
		same "$(cell 1 state --view ranks)" aborted
		run scenario 1 faults no_finalize
		same "$(records mpi_rank 0 finalize_start_ns), $(totals Barrier 0 calls)" "-1, 1"
	}
	on_each_mpi check
}

@test "work without MPI_Finalize, and after it, is in the profile (F3)" {
	check() {
		local name
		for name in works_without_finalize works_after_finalize; do
			run scenario 1 faults "$name"
			between "$(cell work_for_cpu_time total_s)" 0.3 0.5
		done
	}
	on_each_mpi check
}

@test "--announce prints matching calls with their arguments" {
	check() {
		OPTIONS=(--announce 'Send$|Recv')
		run -0 scenario 2 faults one_by_one
		same "$(sort <<<"$output" | grep ^hpcprof | uniq -c | xargs)" "$(xargs <<<"
			1000 hpcprof: rank 0: MPI_Send(send=1 MPI_DOUBLE, to=1, tag=0, comm=world)
			1000 hpcprof: rank 1: MPI_Recv(receive=1 MPI_DOUBLE, from=0, tag=0, comm=world)")"
	}
	on_each_mpi check
}

@test "a stall is written while the job runs, with the calls and requests in flight" {
	check() {
		# stalled NAME: leaves the profiles as they were once both ranks had been idle for 2 s.
		stalled() {
			rm -rf hpcprof.data live
			timeout 60 hpcprof run -q -o live "$(mpi_tool mpirun)" -np 2 "$(built stalls)" "$1" 3>&- &
			for _ in {1..200}; do
				sleep 0.2
				rm -rf hpcprof.data && cp -r live hpcprof.data || continue
				(($(records mpi_rank '*' idle_ns | awk '$1 > 2e9' | wc -l) < 2)) || break
			done 2>/dev/null
			kill $! && wait $! || true
		}
		stalled waits_and_polls
		same "$(records mpi_position '*' activity call comm | xargs)" \
			"inside MPI_Waitall world polling MPI_Test world"
		same "$(records mpi_request '*' site to from tag | paste -sd,)" \
			"MPI_Irecv -1 -2 5,MPI_Issend 1 -1 6,MPI_Irecv -1 -2 5"
		between "$(totals Waitall 0 total_ns)" 1.9e9 60e9
		[ "$mpi" = "${MPIS[0]}" ] || return 0
		stalled one_sleeps
		same "$(records mpi_position '*' activity call | xargs)" "inside MPI_Allreduce outside MPI_Barrier"
		same "$(records mpi_comm '*' name collectives | grep ^world | xargs)" "world 2 world 1"
		contains "$(hpcprof report --view hang)" oversleep
	}
	on_each_mpi check
}
