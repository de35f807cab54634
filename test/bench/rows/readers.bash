# Each view, format and kind of input, diff and the lesser commands, on a small and a large run.
# shellcheck disable=SC2154 # measure sets median and peak

# beside BASELINE COMMAND SUFFIX FEATURE COMMAND [FEATURE COMMAND]...: a row in ms for each feature.
beside() {
	local baseline=$1 commands=(0 "$2") suffix=$3 features=("") i
	shift 3
	for ((i = 1; $# > 0; i++)); do
		features+=("$1") commands+=("$i" "$2")
		shift 2
	done
	measure seconds "${commands[@]}"
	for ((i = 1; i < ${#features[@]}; i++)); do
		row "${features[i]}, $suffix" ms "$(calc "1000 * ${median[$i]}")" \
			"$baseline" "$(calc "1000 * ${median[0]}")" "" "${peak[$i]}"
	done
}

# view_rows INPUT SUFFIX VIEW...
view_rows() {
	local input=$1 suffix=$2 view rows=()
	for view in "${@:3}"; do
		rows+=("view $view" "hpcprof report --view $view $input")
	done
	beside "cat | wc -l" "sh -c 'cat $input/* | wc -l'" "$suffix" "${rows[@]}"
}

# real_ranks FOLDER RANKS: copies of one real rank, which has regions and tasks.
real_ranks() {
	local job=$FIXTURES/released/0.1.0/job
	mkdir "$1"
	cp "$job"/*.names "$1"
	awk -F'\t' -v OFS='\t' -v folder="$1" -v ranks="$2" 'NR == 1 { banner = $0 } NR == 2 { head = $0 }
		NR > 2 { rest = rest $0 "\n" }
		END {
			for (rank = 0; rank < ranks; rank++) {
				$0 = head; $5 = rank; $6 = ranks; file = folder "/" rank ".prof"
				printf "%s\n%s\n%s", banner, $0, rest >file
				close(file)
			}
		}' "$job"/rank0*.prof
}

bench_views() {
	local ranks
	for ranks in 2 1000; do
		"$BUILD/test/generate_run" run$ranks $ranks 2000
		view_rows run$ranks "$ranks ranks" flat tree callers lines summary ranks mpi sites sizes \
			comms matrix hang advice counters repeats
		real_ranks real$ranks $ranks
		view_rows real$ranks "$ranks small ranks" regions tasks utilisation
		mkdir tau$ranks
		# shellcheck disable=SC2046 # the names have no blanks
		tee $(seq -f "tau$ranks/profile.%g.0.0" 0 $((ranks - 1))) <"$FIXTURES/tau/profile.0.0.0" >/dev/null
		view_rows tau$ranks "$ranks small ranks of TAU" events
	done
	view_rows "$FIXTURES/legion" "a small Legion log" processors memories
	mkdir legion
	"$BUILD/test/generate_foreign" legion 50000 >legion/prof_0
	view_rows legion "50,000 Legion tasks" processors
}

# A function has a row for each chain of callers, so `callers` is the longest table of a small run.
bench_formats() {
	local view format rows
	"$BUILD/test/generate_run" run 2 2000
	for view in flat callers; do
		rows=()
		for format in text tsv csv json markdown; do
			rows+=("$view as $format" "hpcprof report --view $view --format $format --top 0 run")
		done
		hpcprof report --view $view --format tsv --no-header run >table
		beside "awk, its tsv to csv" "awk -F'\t' -v OFS=, '{ \$1 = \$1 } 1' table" \
			"$(wc -l <table) rows" "${rows[@]}"
	done
}

bench_inputs() {
	local ranks
	need pigz
	for ranks in 2 300; do
		rm -rf run packed
		"$BUILD/test/generate_run" run $ranks 2000
		cp -r run packed && pigz -1 packed/*.prof
		hpcprof merge -o all.prof run && hpcprof merge -o all.prof.gz run
		hpcprof merge --summarize -o summary.prof run
		beside "cat | wc -l" "sh -c 'cat all.prof | wc -l'" "$ranks ranks" \
			"flat of plain files" "hpcprof report run" \
			"flat of a merged file" "hpcprof report all.prof" \
			"mpi of a merged file" "hpcprof report --view mpi all.prof" \
			"mpi of a summary" "hpcprof report --view mpi summary.prof" \
			"flat of standard input" "sh -c 'hpcprof report - <all.prof'" \
			"merge --summarize" "hpcprof merge --summarize -o - run"
		beside "zlib: pigz -t" "pigz -t all.prof.gz" "$ranks ranks" \
			"flat of gzip files" "hpcprof report packed" \
			"flat of a merged gzip file" "hpcprof report all.prof.gz" \
			"mpi of a merged gzip file" "hpcprof report --view mpi all.prof.gz"
		beside "floor: zlib, pigz -1" "pigz -1 -c all.prof" "$ranks ranks" \
			"merge to gzip" "hpcprof merge -o all.prof.gz run"
		beside "report" "hpcprof report run" "$ranks ranks" \
			"report --by rank --top 5" "hpcprof report --by rank --top 5 run" \
			"report --by thread, every row" "hpcprof report --by thread --format tsv run"
	done
}

# diff_row WHAT INPUT [OPTION...]
diff_row() {
	local what=$1 input=$2
	shift 2
	measure seconds reports "sh -c 'hpcprof report $* $input; hpcprof report $* $input'" \
		diff "hpcprof diff $* $input $input"
	row "diff of $what" ms "$(calc "1000 * ${median[diff]}")" "two reports" \
		"$(calc "1000 * ${median[reports]}")" 1x "${peak[diff]}"
}

bench_diff() {
	local ranks view repeat
	for ranks in 2 1000; do
		"$BUILD/test/generate_run" run$ranks $ranks 2000
		for view in flat tree mpi; do
			diff_row "$view, $ranks ranks" run$ranks --view $view
		done
		hpcprof merge -o all.prof run$ranks
		diff_row "merged files, $ranks ranks" all.prof
	done
	"$BUILD/test/generate_run" run100 100 2000
	beside "two reports" "sh -c 'hpcprof report run2; hpcprof report run100'" "2 and 100 ranks" \
		"diff --scaling" "hpcprof diff --scaling weak run2 run100"
	mkdir repeats
	cp run100/*.names repeats
	for repeat in 0 1 2 3; do
		awk -F'\t' -v OFS='\t' -v repeat=$repeat 'FNR == 1 { close(file); file = "repeats/" repeat "-" NR ".prof" }
			FNR == 2 { $3 = repeat } { print >file }' run100/*.prof
	done
	diff_row "4 repeats of 100 ranks" repeats
}

bench_collection() {
	local runs
	for runs in 2 200; do
		while [ "$(find hpcprof.data -name run 2>/dev/null | wc -l)" -lt $runs ]; do
			hpcprof stat -q true
		done
		beside "ls -lR" "ls -lR hpcprof.data" "$runs runs" \
			"report --list" "hpcprof report --list" "clean -n" "hpcprof clean -n"
	done
}
