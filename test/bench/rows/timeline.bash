# Writing and reading timelines, beside uftrace. A call is two events, as uftrace counts them.
# shellcheck disable=SC2154 # the harness sets median and peak

RECORD='hpcprof record -q --no-throttle'
UFTRACE='uftrace record --no-libcall'

build_traced_calls() {
	need uftrace
	gcc -O2 -finstrument-functions -o calls "$BENCH/cost_calls.c"
}

# traced_row FEATURE PREFIX
traced_row() {
	local workload='./calls 2000000'
	BEFORE='rm -rf hpcprof.data uftrace.data' measure ns_per_op plain "$2 $workload" \
		ours "$2 $RECORD $workload" peer "$2 $UFTRACE $workload"
	row "$1" ns "$(calc "${median[ours]} - ${median[plain]}")" \
		uftrace "$(calc "${median[peer]} - ${median[plain]}")" 3x
}

bench_timeline_write() {
	build_traced_calls
	traced_row "traced call, a core to spare" ""
	traced_row "traced call, on one core" "taskset -c 0"
}

bench_timeline_read() {
	local calls=9000000
	build_traced_calls
	$RECORD ./calls $((calls / 3)) >/dev/null
	$UFTRACE ./calls $((calls / 3)) >/dev/null
	row "traced call, size" bytes "$(calc "$(bytes hpcprof.data) / $calls")" \
		uftrace "$(calc "$(bytes uftrace.data) / $calls")" 2x
	measure seconds ours 'hpcprof report --from 0' peer 'uftrace report' \
		filtered 'hpcprof report --view calls --filter main' \
		path 'hpcprof report --view critical-path' log 'hpcprof report --view calls --to 0.03 --format tsv'
	row "report that reads every event" "M events/s" "$(calc "2 * $calls / 1e6 / ${median[ours]}")" \
		"uftrace report" "$(calc "2 * $calls / 1e6 / ${median[peer]}")" "10x, >100, 200 MB peak" "${peak[ours]}"
	row "calls, filtered" "M events/s" "$(calc "2 * $calls / 1e6 / ${median[filtered]}")" "" "" \
		">100, 200 MB peak" "${peak[filtered]}"
	row "critical-path of calls" "M events/s" "$(calc "2 * $calls / 1e6 / ${median[path]}")" "" "" \
		"200 MB peak" "${peak[path]}"
	row "calls, as tsv" "M rows/s" "$(calc "$(wc -l <.output) / 1e6 / ${median[log]}")" "" "" \
		"200 MB peak" "${peak[log]}"
}

bench_timeline_waits() {
	local rounds calls view
	need mpicc.openmpi
	mpicc.openmpi -O2 -pthread -o kinds "$BENCH/cost_mpi_kinds.c"
	for rounds in 500000 5000000; do
		rm -rf hpcprof.data
		hpcprof record -q mpirun.openmpi -np 2 ./kinds pingpong $rounds >/dev/null
		calls=$(hpcprof report --view mpi --format tsv --no-header | awk '{ sum += $2 } END { printf "%.0f", sum }')
		for view in waits critical-path; do
			measure seconds ours "hpcprof report --view $view"
			row "$view of a ping-pong, $calls calls" "M events/s" "$(calc "2 * $calls / 1e6 / ${median[ours]}")" \
				"" "" "200 MB peak" "${peak[ours]}"
		done
	done
}
