#!/usr/bin/env bats
# hpcprof stat, counters, and switching them on and off.
# shellcheck disable=SC2016,SC2154
load helpers
load launch

setup_file() {
	cd "$BATS_FILE_TMPDIR" && compile gcc launch/faults.c -pthread
	export FAULTS=$BATS_FILE_TMPDIR/faults CHAPEL=$BUILD/share/hpcprof/chapel/hpcprof-chapel
}

counter() {
	cell "$1" "${2:-value}" --view counters "${@:3}"
}

need_counters() {
	hpcprof stat -q -o probe -e page-faults true 2>/dev/null
	[ -n "$(counter page-faults value probe)" ] || skip "perf_event_open is refused"
}

@test "stat gives exact bytes, and loads nothing into the program" {
	hpcprof stat -q dd if=/dev/zero of=/dev/null bs=1000000 count=30 status=none
	same "$(counter written_bytes)" 30000000
	between "$(counter read_bytes)" 30000000 30100000
	run -0 hpcprof stat -q sh -c 'cat /proc/$$/maps; env | grep ^LD_PRELOAD; true'
	lacks "$output" libhpcprof
}

@test "stat gives times, memory and faults, with those of the children" {
	run -0 --separate-stderr hpcprof stat sh -c '"$FAULTS" 10000; sleep 0.2; echo out'
	same "$output" out
	contains "$stderr" peak_bytes
	between "$(counter wall_s)" 0.2 20
	between "$(counter minor_faults)" 10000 11000
	between "$(counter peak_bytes)" $((10000 * $(getconf PAGESIZE))) $((12000 * $(getconf PAGESIZE)))
	between "$(counter voluntary_switches)" 1 1000
}

@test "stat tells ranks apart outside, inside and through a script, and loads nothing into them" {
	need mpirun.openmpi mpirun.mpich
	printf '#!/bin/sh\n! grep libhpcprof /proc/$$/maps && exec "$FAULTS" $((5000 + 5000 * ${PMI_RANK:-$PMIX_RANK}))\n' >rank.sh
	chmod +x rank.sh
	for launcher in mpirun.openmpi mpirun.mpich; do
		echo "$launcher -np 2 ./rank.sh; exit" >job.sh
		for command in "hpcprof stat $launcher -np 2 ./rank.sh" "$launcher -np 2 hpcprof stat ./rank.sh" "hpcprof stat sh job.sh"; do
			# shellcheck disable=SC2086
			run -0 $command
			same "$(grep -c '^minor_faults' <<<"$output")" 1
			between "$(counter minor_faults min)" 5000 5600
			between "$(counter minor_faults value --rank 1)" 10000 10600
			between "$(counter minor_faults)" 15000 16200
		done
	done
}

@test "counts agree with perf stat, over threads and children" {
	need perf
	need_counters
	command=(sh -c '"$FAULTS" 3000 +4000; exit')
	expected=$(perf stat -x, -e page-faults "${command[@]}" 2>&1 | cut -d, -f1)
	hpcprof stat -q -e page-faults,task-clock "${command[@]}"
	between "$(counter page-faults)" $((expected - 20)) $((expected + 20))
	between "$(counter task-clock)" 0.001 10
	hpcprof run -q -e page-faults "${command[@]}"
	between "$(counter page-faults)" 7000 $((expected + 200))
}

@test "a refused perf_event_open gets one message, and timing still works (C1)" {
	compile gcc launch/without_perf.c
	for tool in stat run; do
		run -0 ./without_perf hpcprof $tool -r 2 -e cycles,page-faults sleep 0.1
		same "$(grep -c perf_event_paranoid <<<"$output")" 1
		between "$(counter wall_s)" 0.1 20
		same "$(counter page-faults)/$(counter page-faults status)" /unavailable
	done
}

@test "without privileges events count in user space, and those of the kernel are not 0" {
	[ "$(id -u)" = 0 ] && [ "$(</proc/sys/kernel/perf_event_paranoid)" = 2 ] || skip "needs root, and a paranoid level of 2"
	need_counters
	setpriv --bounding-set -all --inh-caps -all hpcprof stat -q -e page-faults,task-clock,cs "$FAULTS" 1000
	between "$(counter page-faults)" 1000 1200
	same "$(counter page-faults status)/$(counter task-clock status)/$(counter cs status)" user-only//unavailable
}

# with_counters LINE...: a run of stat with these counter records, their fields split by spaces.
with_counters() {
	hpcprof stat -q true
	local file=(hpcprof.data/*/*.prof)
	awk -v added="$(printf 'counter %s\n' "$@" | tr ' ' '\t')" -v count=$# \
		'$1 == "end" { print added; $0 = "end\t" $2 + count } 1' "${file[0]}" >changed
	mv changed "${file[0]}"
}

@test "multiplexed counts are scaled, and marked with the share counted (C2)" {
	with_counters "cycles 1000 400 100" "instructions 3000 400 200" "branches 50 400 400" "branch-misses 5 400 400"
	same "$(counter cycles)/$(counter cycles status)" 4000/scaled
	between "$(counter cycles counted_pct)" 25 25
	between "$(counter instructions_per_cycle)" 1.5 1.5
	same "$(counter instructions_per_cycle status)" scaled
	between "$(counter branch_miss_pct)" 10 10
	same "$(counter branches status)" ""
}

@test "an event that is lacking or never scheduled is unavailable, and so are its ratios (C3)" {
	with_counters "cycles 0 400 0" "instructions 3000 400 400" "cache-misses 0 -1 0" "cache-references 9 400 400" "faults 0 0 0"
	for name in cycles instructions_per_cycle cache-misses cache_miss_pct; do
		same "$(counter $name)/$(counter $name status)" /unavailable
	done
	same "$(counter faults)" 0
	run -0 hpcprof stat -e no-such-unit/event=1/ true
	contains "$(grep ^no-such-unit <<<"$output")" unavailable
}

@test "event names mean what they mean to perf" {
	"$BUILD/test/events"
	run -125 hpcprof stat -e page-fault true
	contains "$output" "did you mean 'page-faults'"
}

@test "repeats give the median, the spread and the outliers" {
	run -0 hpcprof stat -r 7 --warmup 1 sh -c 'echo >>count; n=$(wc -l <count); [ $n != 4 ] || { n=100; sleep 1; }; head -c $((n * 1000)) /dev/zero >out'
	contains "$output" "7 repeats"
	# 2, 3, 100, 5, 6, 7 and 8 kB, and a few bytes of the shell's.
	between "$(cell written_bytes median --view repeats)" 6000 6010
	between "$(cell written_bytes spread_pct --view repeats)" 49 50
	same "$(cell written_bytes outliers --view repeats)" 1
	[[ $output =~ wall\ time\ of\ (repeat|each\ of\ repeats)\ [0-9,-]*[2-4] ]]
}

@test "--vs runs two commands in turn, as two runs" {
	hpcprof stat -q -r 4 --name try -- sh -c 'printf a >>order' --vs sh -c 'printf b >>order'
	same "$(<order)" abbaabba
	same "$(column label,repeats --list)" $'try-a\t4 try-b\t4'
}

@test "--fail-above gates on the second command, and a failure is no verdict" {
	run -1 hpcprof stat -r 5 --fail-above 5% -- sleep 0.01 --vs sleep 0.3
	contains "$output" slower
	run -0 hpcprof stat -r 5 --fail-above 5% -- sleep 0.3 --vs sleep 0.01
	run -2 hpcprof stat -r 5 --fail-above 5% -- true --vs false
	run -125 hpcprof stat --fail-above 5% true
	run -125 hpcprof stat true --vs
}

@test "the program switches its counters on and off" {
	need_counters
	for tool in stat run; do
		hpcprof $tool -q --paused -e page-faults "$FAULTS" 4000 on 1000 +1000 off 4000
		between "$(counter page-faults)" 2000 2200
		hpcprof $tool -q -e page-faults "$FAULTS" 1000 off 4000
		between "$(counter page-faults)" 1000 1200
		hpcprof $tool -q --paused -e page-faults "$FAULTS" 1000
		same "$(counter page-faults)" 0
	done
}

@test "after a pause, stat says which of its figures cover the whole run" {
	need_counters
	run -0 hpcprof stat -e page-faults "$FAULTS" 1000 off 4000
	contains "$output" "a pause stopped the events alone"
	contains "$(hpcprof report --view counters 2>&1)" "a pause stopped the events alone"
	run -0 hpcprof stat -e page-faults "$FAULTS" 1000
	lacks "$output" pause
}

# tell COMMAND: sends it, and waits for the answer.
tell() {
	echo "$1" >commands
	same "$(timeout 20 head -1 acks)" ack
}

@test "a shell switches one rank or all, outside and inside the launcher" {
	need mpirun.mpich
	need_counters
	options="-q --paused -e page-faults --control fifo:commands,acks"
	for command in "hpcprof stat $options mpirun.mpich -np 2" "mpirun.mpich -np 2 hpcprof stat $options" "hpcprof run $options mpirun.mpich -np 2"; do
		rm -f first* second* third*
		$command "$FAULTS" 8000 first 1000 second 2000 third 8000 3>&- &
		for step in "first enable 1" "second enable" "third disable"; do
			eventually test -e "${step%% *}.0" -a -e "${step%% *}.1"
			tell "${step#* }"
			touch "${step%% *}"
		done
		wait $!
		between "$(counter page-faults value --rank 0)" 2000 2100
		between "$(counter page-faults value --rank 1)" 3000 3100
	done
}

@test "a bad control command is named and answered, and CRLF is no fault" {
	need_counters
	hpcprof stat -q --paused --control fifo:commands,acks "$FAULTS" first 1000 2>errors 3>&- &
	eventually test -e first.0
	tell snapshot
	tell ping
	tell $'enable\r'
	touch first
	wait $!
	same "$(<errors)" "hpcprof: control: 'snapshot': expected enable, disable or ping"
	between "$(counter page-faults)" 1000 1100
}

@test "Chapel's wrapper serves PerfControl, and keeps co-locales apart in one run" {
	need mpirun.mpich
	need_counters
	export CHPL_PERF_CMD=stat CHPL_PERF_ARGS="-e page-faults" CHPL_PERF_BASE_NAME=halo CHPL_PERF_USE_CTL=0
	mpirun.mpich -np 1 "$CHAPEL" "$FAULTS" 5000 enable 1000 disable 5000 enable 1000 disable : \
		-np 1 "$CHAPEL" "$FAULTS" 5000 enable 500 disable
	same "$(column label,ranks --list)" $'halo\t2'
	between "$(counter page-faults value --rank 0)" 2000 2100
	between "$(counter page-faults value --rank 1)" 500 600

	rm -r hpcprof.data
	sh -c '"$CHAPEL" "$FAULTS" enable 100 & "$CHAPEL" "$FAULTS" enable 200 & wait'
	same "$(column label --list)" halo
	same "$(column pid --view ranks | wc -w)" 2
}

@test "Chapel's wrapper maps perf record and its options to run" {
	need_counters
	CHPL_PERF_ARGS="-g --call-graph dwarf -F999 --event=page-faults" "$CHAPEL" "$FAULTS" enable 20000
	same "$(cell tool value --view summary)" run
	same "$(cell options value --view summary)" "--counters=page-faults --rate=999 --event=page-faults"
	between "$(cell touch_pages total_pct)" 80 100
	run -3 "$CHAPEL" sh -c 'exit 3'
	CHPL_PERF_CMD=top run -125 "$CHAPEL" true
}
