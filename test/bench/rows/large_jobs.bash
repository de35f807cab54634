# Reading and merging generated runs of 2,000 call paths a rank, and each importer beside a script.
# shellcheck disable=SC2154 # measure sets median and peak

# tenfold_rows WHAT BASELINE: from the medians small, large, small_base and large_base.
tenfold_rows() {
	row "$1, 1000 ranks" s "${median[small]}" "$2" "${median[small_base]}" '<5, 500 MB peak' "${peak[small]}"
	row "$1, 10000 ranks" s "${median[large]}" "$2" "${median[large_base]}" '<5, 500 MB peak' "${peak[large]}"
	row "$1, time for ten times the ranks" x "$(calc "${median[large]} / ${median[small]}")" \
		"$2" "$(calc "${median[large_base]} / ${median[small_base]}")" '<11'
}

# The two sizes take turns, and their files are written back first, so that both meet the same machine.
bench_large_jobs() {
	local ranks view
	"$BUILD/test/generate_run" run1000 1000 2000
	"$BUILD/test/generate_run" run10000 10000 2000
	sync -f .
	cat run1000*/* >/dev/null
	measure seconds small 'hpcprof report run1000' large 'hpcprof report run10000' \
		small_base "sh -c 'cat run1000/* >/dev/null'" large_base "sh -c 'cat run10000/* >/dev/null'"
	tenfold_rows report "floor: cat"
	for view in mpi summary; do
		measure seconds ours "hpcprof report --view $view run10000"
		row "report --view $view, 10000 ranks" s "${median[ours]}" '' '' '<5, 500 MB peak' "${peak[ours]}"
	done
	# A file system takes longer for each byte of a larger file, which cat shows.
	BEFORE='rm -f new.prof' measure seconds \
		small_base "sh -c 'cat run1000/* >new.prof'" large_base "sh -c 'cat run10000/* >new.prof'" \
		small 'hpcprof merge -o new.prof run1000' large 'hpcprof merge -o new.prof run10000'
	tenfold_rows merge "floor: cat to a file"
	mv new.prof all10000.prof
	measure seconds small 'hpcprof merge -o /dev/null run1000' large 'hpcprof merge -o /dev/null run10000'
	row "merge to /dev/null, time for ten times the ranks" x \
		"$(calc "${median[large]} / ${median[small]}")" '' '' '<11'
	hpcprof merge -o all1000.prof run1000
	for ranks in 1000 10000; do
		measure seconds flat "hpcprof report all$ranks.prof"
		row "flat table of a merged file, $ranks ranks" s "${median[flat]}" '' '' '<0.2' "${peak[flat]}"
	done
}

# import_row FORMAT WHAT TARGET FILE...
import_row() {
	local format=$1 what=$2 target=$3 megabytes
	shift 3
	megabytes=$(calc "$(bytes "$@") / 1e6")
	measure seconds ours "hpcprof report --format tsv $*" script "perl $BENCH/scripts/$format.pl $*"
	row "import $format$what, $(printf %.2g "$megabytes") MB" MB/s "$(calc "$megabytes / ${median[ours]}")" \
		perl "$(calc "$megabytes / ${median[script]}")" "$target" "${peak[ours]}"
	rm "$@"
}

# import_rows DIVISOR TARGET
import_rows() {
	local generate=$BUILD/test/generate_foreign rank
	"$generate" folded $((60000 / $1)) >stacks.folded && import_row folded '' "$2" stacks.folded
	"$generate" perf $((25000 / $1)) >perf.txt && import_row perf '' "$2" perf.txt
	"$generate" madness $((400000 / $1)) >trace_0x8 && import_row madness '' "$2" trace_0x8
	"$generate" legion $((250000 / $1)) >prof_0 && import_row legion '' "$2" prof_0
	for ((rank = 0; rank < 160 / $1; rank++)); do
		"$generate" tau 2000 "$rank" >"profile.$rank.0.0"
	done
	import_row tau '' "$2" profile.*
}

bench_importers() {
	need perl
	import_rows 100 ''
	import_rows 1 '>200, 10x'
	"$BUILD/test/generate_run" run 1 100000
	hpcprof export -f folded run | sort >sorted.folded
	# The script builds no call tree. That alone, with no stack to parse, is this row.
	hpcprof merge -o tree.prof sorted.folded
	measure seconds tree 'hpcprof report --format tsv tree.prof' script "perl $BENCH/scripts/folded.pl sorted.folded"
	row "floor: table of 100,000 paths, from merged totals" ms "$(calc "1000 * ${median[tree]}")" \
		"perl, from the stacks" "$(calc "1000 * ${median[script]}")" '' "${peak[tree]}"
	import_row folded ', sorted and all different' '>200, 10x' sorted.folded
}
