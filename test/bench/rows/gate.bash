# How often the gate errs, on real comparisons of 8 repeats. They run alone, then with
# busy neighbours on the other cores, and then with one on every core.

# Busy for a random tenth to half of a second, then idle likewise.
neighbour() {
	while :; do
		timeout "0.$((1 + RANDOM % 5))" sh -c 'while :; do :; done'
		sleep "0.$((1 + RANDOM % 5))"
	done
}

# gate_statuses COUNT STEPS: the exit statuses of comparing 40 million steps with that many.
gate_statuses() {
	local i
	for ((i = 0; i < $1; i++)); do
		hpcprof stat -q -r 8 --fail-above 5% -- ./work 0 --vs ./work $(($2 - 40)) 2>/dev/null
		echo $?
	done
}

bench_gate() {
	local each=${GATE_COMPARISONS:-20} neighbours=() core
	cc -O2 -o work "$PROGRAMS/diff/work.c"
	gate_statuses $((2 * each)) 40 >same.idle
	gate_statuses $((2 * each)) 46 >slower.idle
	for ((core = 1; core < $(nproc) || core == 1; core++)); do
		neighbour &
		neighbours+=($!)
	done
	gate_statuses "$each" 40 >same.busy
	gate_statuses "$each" 46 >slower.busy
	neighbour &
	neighbours+=($!)
	gate_statuses "$each" 40 >same.crowded
	gate_statuses "$each" 46 >crowded
	kill "${neighbours[@]}"
	share() {
		cat "${@:2}" | awk -v status="$1" '$1 == status { count++ } END { print 100 * count / NR }'
	}
	row "gate: false failures, of $((4 * each))" % "$(share 1 same.*)" "" "" "<1"
	row "gate: no change, and it cannot tell" % "$(share 3 same.*)" "" "" ""
	row "gate: 15% slowdowns caught, of $((3 * each))" % "$(share 1 slower.*)" "" "" ">95"
	row "gate: of those with a busy neighbour" % "$(share 1 slower.busy)" "" "" ""
	row "gate: caught with a neighbour on every core, of $each" % "$(share 1 crowded)" "" "" ""
	row "gate: 15% slowdowns passed, of $((4 * each))" % "$(share 0 slower.* crowded)" "" "" ""
}
