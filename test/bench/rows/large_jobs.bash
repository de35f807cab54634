# Reading and merging generated runs of 2,000 call paths a rank, and each importer beside a script.
# shellcheck disable=SC2154 # measure sets median and peak

bench_large_jobs() {
	local ranks what
	local -A small
	for ranks in 1000 10000; do
		"$BUILD/test/generate_run" run $ranks 2000
		BEFORE='rm -f new.prof' measure seconds report 'hpcprof report run' \
			mpi 'hpcprof report --view mpi run' merge 'hpcprof merge -o new.prof run'
		mv new.prof all.prof
		measure seconds flat 'hpcprof report all.prof'
		row "report, $ranks ranks" s "${median[report]}" '' '' '<5, 500 MB peak' "${peak[report]}"
		row "report --view mpi, $ranks ranks" s "${median[mpi]}" '' '' '<5, 500 MB peak' "${peak[mpi]}"
		row "merge, $ranks ranks" s "${median[merge]}" '' '' '<5, 500 MB peak' "${peak[merge]}"
		row "flat table of a merged file, $ranks ranks" s "${median[flat]}" '' '' '<0.2' "${peak[flat]}"
		for what in report merge; do
			[ $ranks = 1000 ] || row "$what, time for ten times the ranks" x \
				"$(calc "${median[$what]} / ${small[$what]}")" '' '' '<11'
			small[$what]=${median[$what]}
		done
		rm -r run all.prof
	done
}

# import_row FORMAT FILE...
import_row() {
	local format=$1 megabytes
	shift
	megabytes=$(calc "$(bytes "$@") / 1e6")
	measure seconds ours "hpcprof report --format tsv $*" script "perl $BENCH/scripts/$format.pl $*"
	row "import $format" MB/s "$(calc "$megabytes / ${median[ours]}")" \
		perl "$(calc "$megabytes / ${median[script]}")" '>200, 10x' "${peak[ours]}"
	rm "$@"
}

bench_importers() {
	local generate=$BUILD/test/generate_foreign rank
	need perl
	"$generate" folded 60000 >stacks.folded && import_row folded stacks.folded
	"$generate" perf 25000 >perf.txt && import_row perf perf.txt
	"$generate" madness 400000 >trace_0x8 && import_row madness trace_0x8
	"$generate" legion 250000 >prof_0 && import_row legion prof_0
	for rank in {0..159}; do
		"$generate" tau 2000 "$rank" >"profile.$rank.0.0"
	done
	import_row tau profile.*
}
