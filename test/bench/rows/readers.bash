# Each view and format, and diff, on a small and a large generated run.

bench_views() {
	local ranks view format commands
	for ranks in 2 1000; do
		"$BUILD/test/generate_run" run$ranks $ranks 2000
		commands=(files "sh -c 'cat run$ranks/* | wc -l'")
		for view in flat tree callers lines summary ranks mpi sites matrix hang advice; do
			commands+=("$view" "hpcprof report --view $view run$ranks")
		done
		for format in tsv csv json; do
			commands+=("tree-as-$format" "hpcprof report --view tree --format $format run$ranks")
		done
		measure seconds "${commands[@]}"
		for ((view = 2; view < ${#commands[@]}; view += 2)); do
			row "view ${commands[view]}, $ranks ranks" ms "$(calc "1000 * ${median[${commands[view]}]}")" \
				"floor: cat | wc -l" "$(calc "1000 * ${median[files]}")" "" "${peak[${commands[view]}]}"
		done
	done
}

bench_diff() {
	local ranks view
	for ranks in 2 1000; do
		"$BUILD/test/generate_run" run$ranks $ranks 2000
		for view in flat tree; do
			measure seconds report "hpcprof report --view $view run$ranks" \
				diff "hpcprof diff --view $view run$ranks run$ranks"
			row "diff of $view, $ranks ranks" ms "$(calc "1000 * ${median[diff]}")" "two reports" \
				"$(calc "2000 * ${median[report]}")" 1x "${peak[diff]}"
		done
	done
}
