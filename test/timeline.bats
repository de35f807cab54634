#!/usr/bin/env bats
# Recording timelines, their files, and ranges of time. timeline_mpi.bats has the waits.
load helpers

EXAMPLE=$ROOT/formats/example-timeline

# rows VIEW COLUMNS [REPORT OPTION...]: one line for each row, without notes.
rows() {
	hpcprof report --view "$1" --columns "$2" --format tsv --no-header "${@:3}" 2>/dev/null | tr '\t' ' '
}

# record_calls STEPS [ENDING] [RECORD OPTION...]
record_calls() {
	compile gcc timeline/calls.c -finstrument-functions
	timeout 100 hpcprof record -q --no-throttle "${@:3}" ./calls "$1" "${2:-}" >pid
}

copy_example() {
	mkdir -p run && cp "$EXAMPLE"/* run/
}

@test "the log has every call in order, nested as it was made" {
	record_calls 3
	same "$(rows calls name,depth | xargs)" "main 0 first 1 step 1 step 1 step 1 last 1"
	rows calls time_s | sort -gc
	same "$(rows calls name --filter 'st$' --exclude first)" last
}

@test "millions of calls pass through the ring and none is lost, in under 16 bytes each" {
	record_calls 3000000
	same "$(cell step calls --from 0)" 3000000
	same "$(rows calls name --exclude step | xargs)" "main first last"
	between "$(cat hpcprof.data/*/*.trace | wc -c)" 1 48000000
}

@test "a small limit cuts the timeline, says so, and leaves the totals exact (I5)" {
	record_calls 100000000 "" --limit 200k
	between "$(cat hpcprof.data/*/*.trace | wc -c)" 150000 204800
	same "$(cell step calls)" 100000000
	same "$(rows calls name,detail --exclude step | xargs)" "main unfinished first"
	contains "$(hpcprof report)" "the timeline was cut"
	contains "$(hpcprof report --view calls --top 1)" "the timeline ends at"
}

@test "--keep-last keeps the end, in one file within the limit" {
	record_calls 1000000 "" --limit 200k --keep-last
	same "$(find hpcprof.data -name '*.trace*' | wc -l)" 1
	between "$(cat hpcprof.data/*/*.trace | wc -c)" 70000 204800
	same "$(rows calls name,detail --exclude step | xargs)" "main continued last"
	same "$(cell step calls)" 1000000
	contains "$(hpcprof report --view calls --top 1)" "the timeline begins at"
}

@test "--compress leaves only gzip files, which read alike" {
	record_calls 100000 "" --compress
	same "$(find hpcprof.data -name '*.trace*' | sed 's/.*trace//')" .gz
	gzip -t hpcprof.data/*/*.trace.gz
	same "$(cell step calls --from 0)" 100000
}

@test "a program that is killed loses no event" {
	run -137 record_calls 2 kill
	same "$(rows calls name,detail | xargs)" "main unfinished first step step last killed unfinished"
}

# kill_all_when_stuck STEPS [RECORD OPTION...]: kills the collector, and then the program.
kill_all_when_stuck() {
	local wrapper
	compile gcc timeline/calls.c -finstrument-functions
	hpcprof record -q --no-throttle "${@:2}" ./calls "$1" hang >pid 3>&- &
	wrapper=$!
	for _ in $(seq 300); do
		[ "$(cell stuck calls)" = 1 ] && [ -n "$(rows calls name --filter stuck)" ] && break
		sleep 0.1
	done
	kill -KILL "$wrapper" "$(cat pid)"
	wait "$wrapper" || true
}

@test "after the collector is killed too, the timeline reads and is marked" {
	kill_all_when_stuck 2
	same "$(rows calls name,detail | xargs)" "main unfinished first step step last stuck unfinished"
	contains "$(hpcprof report --view calls)" "the timeline is cut short"
}

@test "the halves that a killed --keep-last leaves read as one" {
	kill_all_when_stuck 500000 --limit 200k --keep-last
	same "$(find hpcprof.data -name '*.trace*' | wc -l)" 2
	same "$(rows calls name,detail --exclude step | xargs)" "main continued unfinished last stuck unfinished"
	between "$(cell step calls --from 0)" 5000 30000
}

@test "a stopped collector does not hang the program, and what it missed is counted" {
	record_calls 2000000 stall
	same "$(cell step calls)" 2000000
	same "$(rows calls name --filter '^(first|last)$' | xargs)" "first last"
	dropped=$(hpcprof report --view calls --top 1 | sed -n 's/.* \([0-9]*\) events were dropped.*/\1/p')
	# A call is two events, and the last one recorded may lack its end.
	between $((dropped + 2 * $(cell step calls --from 0))) 4000000 4000001
}

@test "a timeline that cannot be written harms neither the program nor its profile" {
	compile gcc timeline/calls.c -finstrument-functions
	(ulimit -S -f 100 && hpcprof record -q --no-throttle ./calls 1000000 >pid)
	same "$(cell step calls)" 1000000
	contains "$(hpcprof report)" "the timeline is cut short: cannot write"
	between "$(cell step calls --from 0)" 1000 20000
}

@test "nothing is recorded during a pause" {
	record_calls 1 pause
	same "$(rows calls name,detail | xargs)" "main unfinished first step main continued last"
	same "$(cell main calls --from 0)" 1
	between "$(cell main total_s --from 0)" 0 0.19
}

paused_s() {
	hpcprof report --view summary --format tsv "$@" | awk -F'\t' '$1 == "paused_s" { sum = $2 } END { print sum + 0 }'
}

@test "a part of a run leaves out the pauses that fall in it" {
	compile gcc timeline/pauses.c
	for start in "" --paused; do
		run -0 hpcprof record -q $start ./pauses
		local first=${lines[0]} second=${lines[1]}
		same "$(paused_s --from 0)" "$(paused_s)"
		between "$(paused_s --from "$first" --to "$second")" 0.29 0.45
		between "$(paused_s --from "$second")" 0.69 0.95
	done
	between "$(paused_s --to "$first")" 0.09 0.25
}

@test "pauses that begin while the collector reads count for no more than their length" {
	compile gcc timeline/brief_pauses.c
	hpcprof record -q ./brief_pauses
	between "$(awk "BEGIN { print $(paused_s --from 0.000001) / $(paused_s) }")" 0.98 1.02
}

@test "a damaged timeline in a merged file is named by its line, gzipped or not" {
	hpcprof merge -o all.prof "$ROOT/formats/example-timeline"
	local line
	line=$(grep -nP '^c\t' all.prof | tail -n 1 | cut -d : -f 1)
	sed "${line}s/^c/?/" all.prof | tee bad.prof | gzip >bad.prof.gz
	for file in bad.prof bad.prof.gz; do
		run -2 hpcprof report --view calls $file
		contains "$output" "$file:$line: expected"
	done
}

@test "each repeat has a timeline of its own" {
	record_calls 2 "" -r 2
	same "$(rows calls name,repeat --filter last | xargs)" "last 0 last 1"
	same "$(cell step calls --from 0)" 2
}

@test "the critical path follows OpenMP's barriers and tasks" {
	compile gcc timeline/threads.c -fopenmp
	OMP_WAIT_POLICY=passive hpcprof record -q ./threads
	between "$(cell serial_work seconds --view critical-path)" 0.05 0.15
	between "$(cell slow_work seconds --view critical-path)" 0.2 0.4
	between "$(cell task_work seconds --view critical-path)" 0.03 0.2
	same "$(cell side_work seconds --view critical-path --filter side_work | awk '$1 > 0.01')" ""
	same "$(rows calls detail --filter 'omp task' | grep -c 'latency_ns=[0-9]* from_thread=[01]')" 10
	same "$(rows calls name --filter submit | wc -l)" 10
	same "$(rows tasks calls --from 0)" 10
	between "$(rows calls name --source samples --filter slow_work | wc -l)" 20 200
}

@test "--clock wall puts blocked threads on the timeline" {
	hpcprof record -q --clock wall sleep 0.5
	contains "$(rows calls detail)" blocked
	between "$(rows flat self_s --from 0.1 --to 0.4 | awk '{ sum += $1 } END { print sum }')" 0.1 0.5
}

@test "the example's waits and critical path are those that its events imply" {
	same "$(rows waits kind,rank,cause_rank,where,seconds "$EXAMPLE")" "late-sender 0 1 MPI_Send (halo.c:12) 0.0000044
collective 1 0 MPI_Barrier (halo.c:16) 0.0000034"
	same "$(rows critical-path name,rank,seconds "$EXAMPLE" | sort | xargs)" \
		"MPI_Barrier 0 0.0000005 MPI_Recv 0 0.0000002 main 0 0.0000008 main 1 0.0000005 solve 0 0.000003 solve 1 0.000005"
}

# send_and_wait BYTES: rank 1 starts a send, and completes it 1 ms later; rank 0 is receiving.
send_and_wait() {
	tr ' ' '\t' >run/rank0.trace <<<$'hpcprof timeline 1 0.1.0\nchunk 0 0 2000000 0\na received 1 7    1\nc 0 2 2000000 0\n.\nend whole'
	tr ' ' '\t' >run/rank1.trace <<-EOF
		hpcprof timeline 1 0.1.0
		chunk 0 10 2000000 0
		a send 0 7 1 $1 a 1
		a sent 0 7 1 $1 a 1
		c 10 2 10 0
		c 1000000 2 10 1
		.
		end whole
	EOF
	sed -i '1s/\t/ /g' run/*.trace
}

@test "a receive waits for its sender's MPI_Wait, unless the message's size explains the time" {
	copy_example
	send_and_wait 1000
	same "$(rows waits kind,rank,seconds run)" "late-sender 0 0.00100002"
	send_and_wait 1000000
	same "$(rows waits kind,rank,seconds run)" "late-sender 0 0.00000002"
}

@test "among equal requests the oldest completes first, however many are open" {
	local open
	copy_example
	for open in 2 16 17 40; do
		# Rank 1 sends at 10 ns, 20 ns and so on, and waits for each send from 1000 ns, 2000 ns...
		awk -v open=$open -v OFS='\t' 'BEGIN {
			print "hpcprof timeline 1 0.1.0\nchunk\t0\t0\t99000\t0"
			for (i = 1; i <= open; i++) print "a", "send", 0, i, 1, 8, "a", 1
			print "a", "sent", 0, 0, 1, 8, "a", 1
			for (i = 1; i <= open; i++) print "c", 10, 2, 5, i - 1
			for (i = 1; i <= open; i++) print "c", i == 1 ? 1000 - 10 * open : 1000, 2, 900, open
			print ".\nend\twhole" }' >run/rank1.trace
		# Rank 0 comes to each 100 ns into that wait.
		awk -v open=$open -v OFS='\t' 'BEGIN {
			print "hpcprof timeline 1 0.1.0\nchunk\t0\t100\t99000\t0"
			for (i = 1; i <= open; i++) print "a", "post", 1, i, 1, 8, 0, 1 "\na", "received", 1, i, 1, 8, 0, 1
			for (i = 1; i <= open; i++) print "c", 1000, 2, 50, 2 * i - 2, 2 * i - 1
			print ".\nend\twhole" }' >run/rank0.trace
		same "$(rows waits kind,rank,count,max_s run)" "late-receiver 1 $open 0.0000001"
	done
}

@test "the log of a job has each rank's own log in it, in time order" {
	local size filter columns=time_s,rank,name,duration_s,depth,detail
	for size in '3 4000' '300 30'; do
		rm -rf run
		# shellcheck disable=SC2086 # two arguments
		"$BUILD/test/generate_halo" run $size >/dev/null
		for filter in MPI Allreduce; do
			rows calls $columns --source calls --filter $filter run >all
			sort -sc -k 1,1g -k 2,2n all
			rows calls $columns --source calls --filter $filter --rank 2 run >own
			[ -s own ]
			awk '$2 == 2' all | cmp - own
		done
	done
}

@test "waits much shorter than the time between samples still name the code that caused them" {
	"$BUILD/test/generate_halo" run 4 400 >/dev/null
	same "$(rows waits where --rank 0 --top 1 run)" "solve, then MPI_Isend"
}

@test "a gzipped job of many ranks reads the same in little memory, and names a damaged line" {
	need /usr/bin/time
	need_unsanitized
	local view
	"$BUILD/test/generate_halo" run 2000 30 >/dev/null
	for view in waits critical-path 'calls --source calls --filter Allreduce'; do
		# shellcheck disable=SC2086 # the view has options
		hpcprof report --format tsv --view $view run
	done >expected
	gzip -1 run/*.trace
	for view in waits critical-path 'calls --source calls --filter Allreduce'; do
		# shellcheck disable=SC2086 # the view has options
		/usr/bin/time -a -o peaks -f %M hpcprof report --format tsv --view $view run
	done | cmp - expected
	between "$(sort -n peaks | tail -n 1)" 1 60000
	TMPDIR=/nonexistent hpcprof report --format tsv --view waits --from 0 run |
		cmp - <(hpcprof report --format tsv --view waits --from 0 run)
	zcat run/rank7.trace.gz | sed '40s/^c/?/' | gzip >damaged
	mv damaged run/rank7.trace.gz
	run -2 hpcprof report --view waits run
	contains "$output" "rank7.trace.gz:40: expected an event"
}

# In the form of generate_halo's own account.
waits_of_halo() {
	rows waits kind,seconds run | awk '{ ns[$1] += $2 * 1e9 }
		END { printf "late-sender %.0f\ncollective %.0f", ns["late-sender"], ns["collective"] }'
}

@test "the waits of a long job add up to the nanosecond, on one core or more" {
	"$BUILD/test/generate_halo" run 5 20000 2 | tail -n 2 >expected
	same "$(waits_of_halo)" "$(cat expected)"
	same "$(taskset -c "$(awk '/Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)" \
		hpcprof report --view waits --format tsv run)" "$(hpcprof report --view waits --format tsv run)"
	same "$(rows critical-path name,rank --top 1 run)" "solve 1"
}

@test "so do those of a wide one, gzipped or with fewer open files than ranks" {
	"$BUILD/test/generate_halo" run 300 300 64 | tail -n 2 >expected
	same "$(waits_of_halo)" "$(cat expected)"
	same "$(ulimit -n 100 && waits_of_halo)" "$(cat expected)"
	same "$(rows critical-path name,rank --top 1 run)" "solve 1"
	same "$(rows calls name --source calls --filter Allreduce run | wc -l)" 9000
	gzip -1 run/*.trace
	same "$(waits_of_halo)" "$(cat expected)"
}

@test "a long critical path that finds no room for its temporary file says so" {
	"$BUILD/test/generate_halo" run 4 40000 >/dev/null
	TMPDIR=$PWD/absent run -2 hpcprof report --view critical-path run
	contains "$output" "cannot make a temporary file in $PWD/absent"
}

@test "the critical path of a hung job ends on the rank that is not waiting" {
	copy_example
	head -n 7 "$EXAMPLE/rank0.trace" >run/rank0.trace
	printf 'until\t20000\n' >>run/rank0.trace
	printf 'hpcprof timeline 1 0.1.0\nchunk\t0\t0\t0\t1\no\t0\t1\n.\nuntil\t19000\n' >run/rank1.trace
	same "$(rows critical-path name,rank,seconds run)" "solve 1 0.000019"
}

@test "another tool's timeline has no critical path, and says why" {
	copy_example
	sed -i 's/^info\ttool\trecord/info\ttool\tmadness/' run/*.prof
	same "$(rows critical-path name run)" ""
	contains "$(hpcprof report --view critical-path run)" "what waited for what"
}

@test "--rank chooses who waited, and still knows for whom" {
	same "$(rows waits rank,cause_rank,seconds --rank 1 "$EXAMPLE")" "1 0 0.0000034"
	same "$(rows critical-path name,seconds --rank 1 "$EXAMPLE" | xargs)" "solve 0.000005 main 0.0000005"
	same "$(rows calls rank --rank 1 "$EXAMPLE" | xargs)" "1 1 1 1"
	contains "$(hpcprof diff --view waits --rank 0 "$EXAMPLE" "$EXAMPLE")" "rank 0 cause_rank 1 MPI_Recv"
}

@test "the whole range of time gives the profile's figures" {
	same "$(rows tree name,self_s,total_s --from 0 "$EXAMPLE")" "$(rows tree name,self_s,total_s "$EXAMPLE")"
}

@test "a range counts calls where they start and time where it falls" {
	range=(--from 0.000002 --to 0.000006 "$EXAMPLE")
	same "$(rows flat name,self_s,calls --filter 'solve|Recv' "${range[@]}" | sort | xargs)" \
		"MPI_Recv 0.0000037 0 solve 0.0000038 1"
	same "$(rows waits seconds "${range[@]}" | xargs)" "0.0000035 0.0000004"
	same "$(rows critical-path name,rank,seconds --filter solve "${range[@]}" | xargs)" \
		"solve 1 0.0000035 solve 0 0.0000003"
	same "$(rows ranks wall_s "${range[@]}" | xargs)" "0.000004 0.000004"
	same "$(rows matrix from,to,messages,bytes "${range[@]}")" "1 0 1 64"
	same "$(rows matrix messages --to 0.000005 "$EXAMPLE")" ""
}

@test "a range or a view that needs a timeline says how to get one" {
	hpcprof run -q true
	for options in "--from 1" "--view calls" "--view waits" "--view critical-path"; do
		# shellcheck disable=SC2086
		run -2 hpcprof report $options
		contains "$output" "has no timeline; 'hpcprof record COMMAND' makes one"
	done
	run -2 hpcprof report --from 5 "$EXAMPLE"
	contains "$output" "covers only 0.000000 to 0.000010 s"
}

@test "CRLF, a byte order mark, blank lines and gzip change nothing (R8)" {
	copy_example
	{ printf '\xef\xbb\xbf' && sed 's/$/\r\n/' "$EXAMPLE/rank0.trace"; } >run/rank0.trace
	gzip run/rank1.trace
	same "$(hpcprof report --view calls --format tsv run 2>&1)" "$(hpcprof report --view calls --format tsv "$EXAMPLE" 2>&1)"
}

@test "a timeline cut at any byte reads up to the cut, and says so" {
	copy_example
	whole=$(rows calls time_s,name --rank 0 run)
	for ((bytes = 0; bytes < $(wc -c <"$EXAMPLE/rank0.trace"); bytes++)); do
		head -c "$bytes" "$EXAMPLE/rank0.trace" >run/rank0.trace
		part=$(hpcprof report --view calls --rank 0 --columns time_s,name --format tsv --no-header run 2>notes)
		[[ $whole == "${part//$'\t'/ }"* && $(<notes) == *"cut short"* ]] || { echo "at $bytes" && false; }
	done
}

@test "a damaged timeline is refused with the file, the line and the cause" {
	damage() {
		copy_example
		sed "$1" "$EXAMPLE/rank0.trace" >run/rank0.trace
		run -2 hpcprof report --view waits run
		contains "$output" "$2"
	}
	damage '5s/1000/1x/' "rank0.trace:5: expected a time in nanoseconds, got '1x'"
	damage '13s/1$/9/' "rank0.trace:13: expected the number of one of the chunk's actions, got '9'"
	damage '3s/post/mail/' "rank0.trace:3: expected a kind of action, got 'mail'"
	damage '16s/$/\nleave\t1/' "rank0.trace:17: expected a span that is still open"
	damage '1s/ 1 / 3 /' "rank0.trace:1: timeline format 3"
}

@test "paths that a killed job's profile lacks are shown as unknown" {
	copy_example
	sed -i 's/^c\t100\t1\t/c\t100\t99\t/' run/rank0.trace
	same "$(rows calls name --rank 0 run | xargs)" "main [unknown] MPI_Recv solve MPI_Barrier"
	same "$(cell main total_s --rank 0 --from 0 run)" 0.00001
}

@test "clocks that are seconds apart are aligned, and durations stay (R3)" {
	for start in 1700000005000000000 1699999993000000000; do
		copy_example
		sed -i "s/1700000000000000000/$start/" run/rank1.prof
		same "$(rows calls rank,name,duration_s run | sort)" "$(rows calls rank,name,duration_s "$EXAMPLE" | sort)"
		same "$(rows waits kind,rank,seconds run)" "$(rows waits kind,rank,seconds "$EXAMPLE")"
		same "$(cell solve self_s --to 0.000003 --rank 1 run)" 0.0000025
		contains "$(hpcprof report --view waits run)" "rank 1: the host's clock was off by"
	done
}

# barriers RANK GAP_NS: 100 barriers of 2 us, which end 1 s apart by the first rank's clock.
barriers() {
	awk -v gap="$2" 'BEGIN {
		print "hpcprof timeline 1 0.1.0\nchunk\t0\t0\t200000000000\t0\na\tall-to-all\t-\t2\t\t\t\t1"
		for (i = 0; i < 100; i++) printf "c\t%d\t3\t2000\t0\n", gap * 1000
		print ".\nend\twhole" }' >"run/rank$1.trace"
}

@test "a clock that drifts is corrected, and one that jumps is flagged (R3)" {
	copy_example
	barriers 0 1000000
	barriers 1 1000020
	between "$(rows calls time_s run | tail -n 2 | xargs | awk '{ print $2 - $1 }')" 0 0.000002
	lacks "$(hpcprof report --view waits run)" "did not run steadily"
	sed -i '50s/1000020000/1900020000/' run/rank1.trace
	contains "$(hpcprof report --view waits run)" "did not run steadily"
}

@test "a host that exchanged no message is flagged (R3)" {
	copy_example
	printf 'hpcprof timeline 1 0.1.0\nend\twhole\n' >run/rank1.trace
	contains "$(hpcprof report --view calls run)" "any skew is uncorrected"
}

@test "random programs' messages are matched as MPI matches them" {
	"$BUILD/test/timeline_match"
}

@test "times in few runs or many are put in order, and equal ones keep theirs" {
	"$BUILD/test/time_order"
}

@test "imported spans come back whole and in order" {
	"$BUILD/test/timeline_spans"
	"$BUILD/test/timeline_spans" in-crowd
}

@test "a log piped into head stops promptly and quietly (R9)" {
	record_calls 1000000
	hpcprof report --view calls --format tsv 2>errors | head -n 1 >first
	contains "$(<first)" time_s
	[ ! -s errors ]
}

@test "a gate on figures from a cut timeline is an error, while its totals still serve" {
	record_calls 300000 "" --name whole
	record_calls 300000 "" --name start --limit 200k
	record_calls 300000 "" --name end --limit 200k --keep-last
	for cut in start end; do
		run -2 hpcprof diff --fail-above 5% --from 0 whole $cut
		contains "$output" "cut or lacks events"
		run -2 hpcprof diff --fail-above 5% --view critical-path --filter step whole $cut
		contains "$(hpcprof diff --view critical-path whole $cut)" "B: rank 0: the timeline"
		contains "$(hpcprof diff --fail-above 5% whole $cut)" "gate of 5%"
	done
	contains "$(hpcprof diff --fail-above 5% --from 0 whole whole)" "gate of 5%"
}
