# shellcheck disable=SC2154 # measure() sets median

PROFILER=$(cc -print-file-name=libprofiler.so.0)
PERF='perf record -q -e cpu-clock --call-graph dwarf'

# with_gperftools RATE: what to put before a command. Above the kernel's tick it needs real time.
with_gperftools() {
	echo "env LD_PRELOAD=$PROFILER CPUPROFILE=gperf.out CPUPROFILE_FREQUENCY=$1" \
		"$([ "$1" -le 250 ] || echo CPUPROFILE_REALTIME=1)"
}

bench_unwind() {
	cc -O2 -std=gnu11 -D_GNU_SOURCE -DHPCPROF_RELEASE="\"$(hpcprof --version | grep -oE '[0-9][0-9.]+')\"" \
		-I"$ROOT/lib" -o unwind "$BENCH/cost_unwind.c" "$ROOT"/lib/runtime/{core,sample,unwind,trace}/*.c \
		-pthread -ldl
	measure ns_per_op ours 'hpcprof run -q env -u LD_PRELOAD ./unwind'
	row "unwind and store 30 frames" ns "${median[ours]}" "" "" "<500"
}

# sample_us NAME RATE: what each of its samples took from the program.
sample_us() {
	calc "$(middle "$1.differences") / $2"
}

bench_sample() {
	need perf google-pprof
	cc -O2 -D_GNU_SOURCE -I"$ROOT/lib" -o interrupts "$BENCH/cost_interrupts.c" -lrt
	local watch="./interrupts $((ROUNDS * 6))" rate peer seats=()
	for rate in 250 1000; do
		seats+=("ours$rate" "hpcprof run -q --rate $rate $watch" "perf$rate" "$PERF -F $rate -o perf$rate.data $watch"
			"gperftools$rate" "$(with_gperftools $rate) $watch")
	done
	in_turns plain "$watch" "${seats[@]}" tick "$watch tick 250" \
		interrupt "$watch interrupt 1000" signal "$watch signal 1000"
	for rate in 250 1000; do
		for peer in perf gperftools; do
			row "sample at $rate Hz, interrupt included" us "$(sample_us ours$rate $rate)" \
				$peer "$(sample_us $peer$rate $rate)" 2x
		done
	done
	row "floor at 250 Hz: an empty handler at the kernel's tick" us "$(sample_us tick 250)" "" "" ""
	row "floor at 1000 Hz: the bare interrupt" us "$(sample_us interrupt 1000)" "" "" ""
	row "floor at 1000 Hz: the interrupt and an empty handler" us "$(sample_us signal 1000)" "" "" ""
}

# Threads that sleep often are sampled by a perf clock, which the kernel stops and starts with them.
bench_sample_switches() {
	need perf
	cc -O2 -D_GNU_SOURCE -I"$ROOT/lib" -o switches "$BENCH/cost_switches.c" -pthread -lrt
	ROUNDS=$((ROUNDS * 2)) measure ns_per_op plain ./switches ours 'hpcprof run -q ./switches' \
		perf "$PERF -F 250 ./switches" floor './switches interrupt 250'
	row "added to a sleep, of 8 threads every $(printf %.0f "$(calc "${median[plain]} / 1e3")") us" ns \
		"$(added ours)" perf "$(added perf)" 2x
	row "floor: a perf clock in each thread, which tells nobody" ns "$(added floor)" "" "" ""
}

bench_sample_memory() {
	cc -O2 -I"$ROOT/lib" -o memory "$BENCH/cost_memory.c" -pthread
	local one paths
	measure peak_bytes plain './memory 1 0' ours 'hpcprof run -q ./memory 1 0'
	one=$(added ours)
	row "memory of runtime and collector, a rank" MB "$(calc "$one / 1e6")" "" "" "<6"
	measure peak_bytes plain './memory 101 0' ours 'hpcprof run -q ./memory 101 0'
	row "memory, a thread" kB "$(calc "($(added ours) - $one) / 1e5")" "" "" "<256"
	BEFORE='rm -rf hpcprof.data' measure peak_bytes plain './memory 1 20' \
		ours 'hpcprof run -q --rate 10000 ./memory 1 20'
	paths=$(cat hpcprof.data/*/*.prof | grep -c '^path')
	row "memory, a call path (of $paths)" B "$(calc "($(added ours) - $one) / $paths")" "" "" "<100"
}

# growth NAME: of its turns' times, in percent.
growth() {
	calc "100 * ($(middle "$1.ratios") - 1)"
}

bench_lammps_loop() {
	need lmp mpicc.openmpi perf google-pprof
	mpicc.openmpi -O2 -I"$ROOT/lib" -o lammps "$BENCH/cost_lammps.c" -l:liblammps.so.0
	local job='mpirun.openmpi -np 2' lammps='./lammps 30' round peer
	melt 20
	# Each process has a speed of its own, from where its memory lies, so they start afresh each round.
	for ((round = 0; round < ROUNDS; round++)); do
		in_turns plain "$job $lammps" ours "hpcprof run -q $job $lammps" tick "$job $lammps tick 250" \
			again "$job $lammps" perf "$PERF -F 250 $job $lammps" gperftools "$job $(with_gperftools 250) $lammps"
	done
	for peer in perf gperftools; do
		row "LAMMPS loop time, growth" % "$(growth ours)" $peer "$(growth $peer)" "<1"
	done
	row "floor: its growth under an empty handler at the tick" % "$(growth tick)" "" "" ""
	row "error of that method: two plain runs differ by" % "$(growth again | sed s/^-//)" "" "" ""
	row "LAMMPS stacks that reach their root" % "$(hpcprof report --format tsv 2>/dev/null | awk -F'\t' '
		$1 ~ /^\[(broken|cut) stack\]$/ { lost += $5 } END { print 100 - lost }')" "" "" ">99.9"
}

bench_lammps_report() {
	need lmp perf google-pprof
	local lmp='lmp -in in.melt -log none -screen none' name
	melt 3000
	# Each is timed from the moment that the program ends.
	cat >after_end <<-'END'
		#!/bin/bash
		eval "$1 bash -c '$2; echo \$EPOCHREALTIME >ended'" && eval "$3" >report
		awk -v now="$EPOCHREALTIME" '{ print "seconds_after", now - $1 }' ended
	END
	chmod +x after_end
	measure seconds_after perf "./after_end '$PERF -F 250' '$lmp' 'perf report --stdio --children'" \
		gperftools "./after_end '' '$(with_gperftools 250) $lmp' 'google-pprof --text $(command -v lmp) gperf.out'" \
		ours "./after_end 'rm -rf hpcprof.data; hpcprof run -q' '$lmp' 'hpcprof report'"
	for name in perf gperftools; do
		row "LAMMPS, from its end to the report" s "${median[ours]}" $name "${median[$name]}" 2x
	done
	row "LAMMPS, bytes left" kB "$(calc "$(bytes hpcprof.data) / 1e3")" \
		perf "$(calc "$(bytes perf.data) / 1e3")" 100x
}

bench_lammps_growth() {
	need lmp mpirun.openmpi
	local seconds
	melt 100000000
	for seconds in 6 60; do
		{ echo "timer timeout $seconds" && cat in.melt; } >in.timed
		hpcprof run -q -o $seconds mpirun.openmpi -np 2 lmp -in in.timed -log none -screen none
	done
	row "LAMMPS, bytes of 60 s over those of 6 s" times "$(calc "$(bytes 60) / $(bytes 6)")" "" "" "<3"
}
