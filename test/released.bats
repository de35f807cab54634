#!/usr/bin/env bats
# Files that earlier releases wrote. The counts follow from demo.c; the times are those that the
# release itself reported.
load helpers

setup() {
	cd "$FIXTURES/released/0.1.0" || return
}

# table COLUMNS [REPORT OPTION...]
table() {
	hpcprof report --format tsv --no-header --columns "$@" 2>/dev/null | tr '\t\n' ' /'
}

@test "the files of 0.1.0 hold every kind of record that its profiles and merged files have" {
	kinds=$(find . -type f -exec zcat -f {} + | cut -f1 | sort -u)
	for kind in module frame path thread metric cost inclusive info figure warning task region counter \
		mpi_rank mpi_comm mpi_collective mpi_call mpi_size mpi_peer mpi_position mpi_request \
		user_event processor memory binary function file at \
		summary member cut totals place node offers shows total spread kept; do
		grep -qx $kind <<<"$kinds" || { echo "no $kind" && false; }
	done
}

@test "a profile of 0.1.0 has its functions, lines, MPI calls, regions and tasks, merged or not" {
	for input in job job.prof.gz summary.prof.gz; do
		same "$(table name,calls,self_s,total_s --filter '^(work|exchange)$' $input)" \
			"work 16 0.591366892 0.591366892/exchange 10 0.000434338 0.106124735/"
		same "$(table file,line,self_s --view lines --filter '^work$' $input)" "/opt/demo/demo.c 16 0.1483107/"
		same "$(table name,self_s --source samples --top 1 $input)" "poll 1.37973273/"
		same "$(table name,calls,bytes_sent,bytes_recv --view mpi --sort name --filter '_I(send|recv|all)' $input)" \
			"MPI_Iallreduce 2 48 48/MPI_Irecv 11 0 8000/MPI_Isend 11 8080 0/"
		same "$(table caller,line,calls --view sites --sort calls --filter Isend $input)" "exchange 25 10/send_late 35 1/"
		same "$(table min_bytes,messages --view sizes --filter Isend $input)" "64 1/512 10/"
		same "$(table calls,members --view comms --filter '^inter' $input)" "2 0 and 1/"
		same "$(table name,calls,total_s --view regions $input)" \
			"step 10 0.458266715/omp parallel demo.c:68 2 0.324999436/"
		same "$(table name,calls,total_s,latency_s --view tasks $input)" "tile 6 0.239293496 0.014105857/"
	done
	same "$(table from,to,messages,bytes --view matrix job)" "0 1 5 4000/1 0 6 4080/"
}

@test "a timeline of 0.1.0 has its events, waits and critical path, merged or not" {
	for input in job job.prof.gz; do
		same "$(table rank --view calls $input | tr -cd / | wc -c)" 124
		same "$(table time_s,rank,duration_s --view calls --filter MPI_Probe $input)" "0.425310589 0 0.192027559/"
		same "$(table kind,rank,cause_rank,seconds --view waits --top 1 $input)" "late-sender 0 1 0.188090761/"
		same "$(table rank,seconds --view critical-path --filter send_late --top 1 $input)" "1 0.20411644/"
		same "$(table from,to,messages,bytes --view matrix --from 0 $input)" "0 1 5 4000/1 0 6 4080/"
	done
}

@test "a Fortran run that 0.1.0 merged has one row for each MPI call, as a new run has" {
	same "$(table name,module --filter '(?i)^mpi_allreduce' fortran.prof.gz)" "MPI_Allreduce libmpi.so.40/"
	same "$(table name,depth,total_s --view tree fortran.prof.gz)" \
		"$(table name,depth,total_s --view tree --thread 0-9 fortran.prof.gz)"
}

@test "capped, compressed and cut files of 0.1.0 read as far as they go" {
	for expected in ring:715 capped:1522 hung:8 cut.prof.gz:59; do
		same "$(table rank --view calls "${expected%:*}" | tr -cd / | wc -c)" "${expected#*:}"
	done
	same "$(table calls --view mpi --filter Isend ring)" 6011/
	same "$(table calls --view mpi --filter Isend capped)" 6011/
	same "$(table calls --filter '^work$' cut.prof.gz)" 8/
	contains "$(hpcprof report cut.prof.gz)" "cut short"
}

@test "a hung job and counters of 0.1.0 keep their figures, and its runs their labels" {
	same "$(table rank,call,peer,verdict --view hang hung)" "0 MPI_Wait 1 suspect/1 MPI_Wait 0 suspect/"
	same "$(cell page-faults value --view counters counted)" 2106
	same "$(cell minor_faults value --view counters counted)" 2197
	same "$(table name,value --view counters --filter '^cycles$' counted)" "cycles /"
	same "$(table label --list .)" "job/ring/capped/counted/hung/"
}

@test "other tools' files that 0.1.0 merged give the tables of those files" {
	for view in tau:flat tau:events tau:mpi legion:tasks legion:processors legion:memories legion:calls; do
		hpcprof report --format tsv --view "${view#*:}" "${view%:*}.prof" >"$BATS_TEST_TMPDIR/merged"
		between "$(wc -l <"$BATS_TEST_TMPDIR/merged")" 2 100
		hpcprof report --format tsv --view "${view#*:}" "$FIXTURES/${view%:*}" | diff - "$BATS_TEST_TMPDIR/merged"
	done
}

@test "whole files of 0.1.0 open, merge and export with no word of a cut or of lost names" {
	for input in job job.prof.gz ring capped hung counted tau.prof legion.prof; do
		run -0 hpcprof merge -o "$BATS_TEST_TMPDIR/again.prof" $input
		same "$output" ""
		run -0 hpcprof export -o "$BATS_TEST_TMPDIR/page.html" $input
		lacks "$output" "cut short"
		same "$(table name,value --view summary "$BATS_TEST_TMPDIR/again.prof")" "$(table name,value --view summary $input)"
	done
}

@test "a recording of 0.2.0 has its functions, MPI calls, tasks and timeline, merged or not" {
	cd ../0.2.0
	for input in job job.prof.gz summary.prof.gz; do
		same "$(table name,calls,self_s,total_s --filter '^(work|exchange)$' $input)" \
			"work 16 0.163392614 0.163392614/exchange 10 0.000163186 0.002758572/"
		same "$(table name,self_s --source samples --top 1 $input)" "poll 0.637266349/"
		same "$(table name,calls,bytes_sent,bytes_recv --view mpi --sort name --filter '_I(send|recv|all)' $input)" \
			"MPI_Iallreduce 2 48 48/MPI_Irecv 11 0 8000/MPI_Isend 11 8080 0/"
		same "$(table name,calls,total_s,latency_s --view tasks $input)" "tile 6 0.060602285 0.004141993/"
	done
	for input in job job.prof.gz; do
		same "$(table rank --view calls $input | tr -cd / | wc -c)" 124
		same "$(table time_s,rank,duration_s --view calls --filter MPI_Probe $input)" "0.078415195 0 0.200142765/"
		same "$(table kind,rank,cause_rank,seconds --view waits --top 1 $input)" "late-sender 0 1 0.200089283/"
		same "$(table rank,seconds --view critical-path --filter send_late --top 1 $input)" "1 0.200102359/"
		run -0 hpcprof export -o "$BATS_TEST_TMPDIR/page.html" $input
		lacks "$output" "cut short"
	done
}

@test "a stopped rank and Fortran's calls show as they did in 0.2.0" {
	cd ../0.2.0
	same "$(table rank,verdict,why --view hang stopped.prof.gz)" "0 waiting /1 suspect got stopped by a signal or a debugger/"
	same "$(table name,module --filter '(?i)^mpi_allreduce' fortran.prof.gz)" "MPI_Allreduce libmpi.so.40/"
}

# That release took them for 8 ranks, with half the times each.
@test "two runs of a script that 0.2.0 joined are repeats of the same launches" {
	cd ../0.2.0
	same "$(table world,rank,sent_messages --view ranks scripts.prof.gz)" \
		"launch-1 0 5/launch-1 1 6/launch-2 0 3005/launch-2 1 3006/"
	contains "$(hpcprof report --view hang scripts.prof.gz)" "0-1    launch-2  finished"
	same "$(table calls,self_s,min_s,max_s --filter '^work$' scripts.prof.gz)" "32 0.53711739 0.082085244 0.1677438/"
}

@test "timelines of 0.3.0 have their terse chunks and pauses, merged or not" {
	cd ../0.3.0
	for input in job job.prof.gz; do
		same "$(table rank --view calls $input | tr -cd / | wc -c)" 124
		same "$(table from,to,messages,bytes --view matrix --from 0 $input)" "0 1 5 4000/1 0 6 4080/"
		same "$(table kind,rank,cause_rank,seconds --view waits --top 1 $input)" "late-sender 0 1 0.204113687/"
		same "$(table value --view summary --filter paused_s --from 0.01 $input)" 0.003796966/
	done
	same "$(table name,calls,bytes_sent,bytes_recv --view mpi --sort name --filter '_I(send|recv)' --from 0 capped.prof.gz)" \
		"MPI_Irecv 452 0 361600/MPI_Isend 452 361600 0/"
	same "$(table time_s --view calls capped.prof.gz | tr / '\n' | tail -n 1)" 1.502113853
}
