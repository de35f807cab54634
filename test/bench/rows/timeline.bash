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
	row "$1" ns "$(added ours)" uftrace "$(added peer)" 3x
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
		">100, 200 MB peak" "${peak[path]}"
	row "calls, as tsv" "M rows/s" "$(calc "$(wc -l <.output) / 1e6 / ${median[log]}")" "" "" \
		"200 MB peak" "${peak[log]}"
}

# events_row FEATURE CALLS NAME TARGET [PEER PEER_NAME]: the speed of a measured command.
events_row() {
	row "$1" "M events/s" "$(calc "2 * $2 / 1e6 / ${median[$3]}")" \
		"${5:-}" "${6:+$(calc "2 * $2 / 1e6 / ${median[$6]}")}" "$4" "${peak[$3]}"
}

# It parses every event, on all cores, and shows none.
PARSE_ONLY='hpcprof report --view calls --source calls --filter no_such_name'

# The peer only reads EZTrace's record of the same program, which is too large for the long one.
bench_timeline_waits() {
	local rounds calls view commands peer target
	need mpicc.openmpi eztrace otf2-print
	mpicc.openmpi -O2 -pthread -o kinds "$BENCH/cost_mpi_kinds.c"
	mpirun.openmpi -np 2 eztrace -t openmpi ./kinds pingpong 500000 &>/dev/null
	for rounds in 500000 5000000; do
		rm -rf hpcprof.data
		hpcprof record -q mpirun.openmpi -np 2 ./kinds pingpong $rounds >/dev/null
		calls=$((4 * rounds)) peer=() target=">100, 200 MB peak"
		commands=(waits 'hpcprof report --view waits' critical-path 'hpcprof report --view critical-path'
			floor "$PARSE_ONLY")
		if ((rounds == 500000)); then
			commands+=(peer 'otf2-print --silent kinds_trace/eztrace_log.otf2')
			peer=("otf2-print --silent" peer) target="2x, $target"
		fi
		measure seconds "${commands[@]}"
		for view in waits critical-path; do
			events_row "$view of a ping-pong, $calls calls" $calls $view "$target" "${peer[@]}"
		done
		events_row "  floor: parsing those events alone" $calls floor ""
	done
}

# halo_rows WHAT TARGET RANKS STEPS: each view and export of a timeline. Leaves their times in `median`.
halo_rows() {
	local calls name
	rm -rf halo
	calls=$("$BUILD/test/generate_halo" halo "$3" "$4" | awk '$1 == "calls" { print $2 }')
	measure seconds waits 'hpcprof report --view waits halo' \
		critical-path 'hpcprof report --view critical-path halo' range 'hpcprof report --from 0 halo' \
		calls 'hpcprof report --view calls --source calls --filter Allreduce --format tsv halo' \
		html 'hpcprof export -f html -o /dev/null halo' perfetto 'hpcprof export -f perfetto -o /dev/null halo' \
		floor "$PARSE_ONLY halo" files "sh -c 'find halo -type f -exec cat {} + >/dev/null'" \
		profiles 'hpcprof report halo'
	for name in waits critical-path range calls; do
		events_row "${name/range/--from 0}, halo, $1" "$calls" $name "$2"
	done
	for name in html perfetto; do
		events_row "export $name, halo, $1" "$calls" $name "200 MB peak"
	done
	events_row "  floor: parsing those events alone" "$calls" floor ""
	events_row "  floor: cat of their files" "$calls" files ""
	events_row "  floor: a report of their profiles, which opens no timeline" "$calls" profiles ""
}

# gzipped_halo_rows WHAT CALLS: of the timeline that halo_rows left.
gzipped_halo_rows() {
	local name
	find halo -name '*.trace' -exec gzip -1 {} +
	measure seconds waits 'hpcprof report --view waits halo' html 'hpcprof export -f html -o /dev/null halo' \
		files "find halo -name '*.gz' -exec gzip -t {} +"
	for name in waits html; do
		events_row "${name/html/export html}, halo, gzipped, $1" "$2" $name "200 MB peak"
	done
	events_row "  floor: gzip -t of their files" "$2" files ""
}

bench_timeline_views() {
	local narrow
	halo_rows "10,000 events, 4 ranks" "200 MB peak" 4 250
	ROUNDS=3 halo_rows "10 M events, 4 ranks" ">100, 200 MB peak" 4 250000
	narrow=${median[waits]}
	ROUNDS=1 halo_rows "10 M events, 10,000 ranks" ">100, 200 MB peak" 10000 100
	row "waits: time for 10,000 ranks over that for 4" x "$(calc "${median[waits]} / $narrow")" "" "" ""
	ROUNDS=1 gzipped_halo_rows "10 M events, 10,000 ranks" 5100000
	"$BUILD/test/generate_halo" hosts 1000 1000 64 >/dev/null
	ROUNDS=1 measure seconds waits 'hpcprof report --view waits hosts'
	events_row "waits of 1,000 ranks, aligning 16 hosts' clocks" 5100000 waits "200 MB peak"
}
