# Each export on a small and a large input, beside uftrace and flamegraph.pl; then the page itself.
# shellcheck disable=SC2154 # measure sets median and peak

FLAMEGRAPH=/usr/share/perl5/Devel/NYTProf/flamegraph.pl

# record_calls EVENTS: the same calls, in hpcprof.data and uftrace.data.
record_calls() {
	rm -rf hpcprof.data uftrace.data
	gcc -O2 -finstrument-functions -o calls "$BENCH/cost_calls.c"
	hpcprof record -q --no-throttle ./calls $(($1 / 3)) >/dev/null
	uftrace record --no-libcall ./calls $(($1 / 3)) >/dev/null
}

# page_rows WHAT PAGE
page_rows() {
	row "page for $1: size" MB "$(calc "$(bytes "$2") / 1e6")" '' '' '<20'
	measure open_ms opening "node '$ROOT/test/browser/speed.js' $2"
	row "page for $1: opening" ms "${median[opening]}" '' '' '<2000'
	grep -q frame_ms .output || return 0
	measure frame_ms frame "node '$ROOT/test/browser/speed.js' $2"
	row "page for $1: a frame of panning" ms "${median[frame]}" '' '' '<33'
	row "page for $1: a frame of zooming" ms "$(awk '$1 == "zoom_ms" { print $2 }' .output)" '' '' ''
}

bench_export_timelines() {
	local events
	need uftrace
	for events in 30000 10000000; do
		record_calls $events
		measure seconds perfetto 'hpcprof export -f perfetto -o /dev/null' \
			folded 'hpcprof export -f folded -o /dev/null' html 'hpcprof export -o page.html' \
			chrome "sh -c 'uftrace dump --chrome >/dev/null'" stacks 'uftrace dump --flame-graph'
		row "export perfetto, $events calls" s "${median[perfetto]}" 'uftrace dump --chrome' \
			"${median[chrome]}" '2x, 200 MB peak' "${peak[perfetto]}"
		row "export folded, $events calls" s "${median[folded]}" 'uftrace --flame-graph' \
			"${median[stacks]}" 2x "${peak[folded]}"
		row "export html, $events calls" s "${median[html]}" 'uftrace dump --chrome' \
			"${median[chrome]}" '2x, 200 MB peak' "${peak[html]}"
	done
}

bench_export_flame() {
	local stacks
	need perl
	[ -e $FLAMEGRAPH ] || need flamegraph.pl
	for stacks in 1000 200000; do
		"$BUILD/test/generate_foreign" folded $stacks >in.folded
		measure seconds ours 'hpcprof export -f flame in.folded' peer "perl $FLAMEGRAPH in.folded"
		row "export flame, $stacks stacks" s "${median[ours]}" flamegraph.pl "${median[peer]}" 2x "${peak[ours]}"
	done
}

bench_export_ranks() {
	local format
	"$BUILD/test/generate_run" run 10000 2000
	for format in folded flame html; do
		measure seconds ours "hpcprof export -f $format -o out.$format run"
		row "export $format, 10000 ranks" s "${median[ours]}" '' '' '<5, 500 MB peak' "${peak[ours]}"
	done
}

bench_page() {
	local ranks
	need node chromium
	[ -d "$ROOT/test/browser/node_modules" ] || need "make browser-tools"
	for ranks in 4 10000; do
		mkdir ring
		(cd ring && awk -v ranks=$ranks -v steps=$((3333334 / ranks)) -f "$PROGRAMS/export/ring.awk")
		ROUNDS=1 measure seconds ours 'hpcprof export -o page.html ring'
		row "export html, 10 million MPI events, $ranks ranks" s "${median[ours]}" '' '' \
			'200 MB peak' "${peak[ours]}"
		page_rows "10 million events, $ranks ranks" page.html
		rm -r ring
	done
}
