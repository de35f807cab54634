# What the rows call. See README.md.
declare -A median peak

# need TOOL...: ends this benchmark, saying why, unless all are installed.
need() {
	local tool
	for tool; do
		command -v "$tool" >/dev/null || { echo "(skipped: $tool is not installed)" && exit 0; }
	done
}

# calc EXPRESSION
calc() {
	awk "BEGIN { printf \"%.9g\", $1 }"
}

# bytes PATH...: the size of all the files there.
bytes() {
	find "$@" -type f -printf '%s\n' | awk '{ sum += $1 } END { printf "%.0f", sum }'
}

# melt STEPS: LAMMPS's example, as in.melt here.
melt() {
	sed -E "s/^run\s.*/run $1/" /usr/share/lammps/examples/melt/in.melt >in.melt
}

middle() {
	sort -g "$1" | awk '{ value[NR] = $1 } END { print (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2 }'
}

# measure WHAT NAME COMMAND [NAME COMMAND]...: see README.md.
measure() {
	local what=$1 round i name seconds peak_bytes
	shift
	local pairs=("$@")
	rm -f .measured.*
	for ((round = 0; round < ROUNDS; round++)); do
		for ((i = 0; i < ${#pairs[@]}; i += 2)); do
			name=${pairs[i]}
			eval "${BEFORE:-:}"
			eval "\"\$BUILD/bench/timed\" .timed ${pairs[i + 1]}" >.output 2>.errors </dev/null ||
				{ echo "failed: ${pairs[i + 1]}" && tail -n 5 .errors && exit 1; }
			read -r seconds peak_bytes <.timed
			if [ "$what" = seconds ]; then
				echo "$seconds"
			else
				sed -nE "s/.*${what}[ :=]+([0-9.e+-]+).*/\1/p" .output | grep -m 1 . ||
					{ echo "no $what from: ${pairs[i + 1]}" >&2 && exit 1; }
			fi >>".measured.$name"
			echo "$peak_bytes" >>".measured.$name.peak"
		done
	done
	for ((i = 0; i < ${#pairs[@]}; i += 2)); do
		name=${pairs[i]}
		# shellcheck disable=SC2034 # the rows read them
		median[$name]=$(middle ".measured.$name") peak[$name]=$(middle ".measured.$name.peak")
	done
}

# added NAME [CALLS]: its median less that of the plain run, for each of so many calls.
added() {
	calc "(${median[$1]} - ${median[plain]}) / ${2:-1}"
}

# in_turns NAME COMMAND...: runs them all at once, taking turns (see turns.h). Adds to NAME.differences
# and NAME.ratios how each turn's result compares with that of the first command.
in_turns() {
	local pairs=("$@") i name first second jobs=() failed=
	for ((i = 0; i < $#; i += 2)); do
		rm -f "${pairs[i]}".turn?
		mkfifo "${pairs[i]}".turn{0,1}
	done
	for ((i = 0; i < $#; i += 2)); do
		SEAT=${pairs[i]} NEXT_SEAT=${pairs[(i + 2) % $#]} timeout 100 sh -c "exec ${pairs[i + 1]}" \
			>"${pairs[i]}.log" 2>&1 </dev/null &
		jobs+=($!)
	done
	exec {first}<>"$1.turn0" {second}<>"$1.turn1"
	echo >&"$first" && echo >&"$second"
	for _ in "${jobs[@]}"; do
		wait -n || { failed=1 && kill "${jobs[@]}" 2>/dev/null; }
	done
	exec {first}>&- {second}>&-
	[ -z "$failed" ] || { tail -n 3 ./*.log && exit 1; }
	for ((i = 0; i < $#; i += 2)); do
		name=${pairs[i]}
		paste "$1.turns" "$name.turns" | awk -v name="$name" \
			'{ print $2 - $1 >>name ".differences"; print $2 / $1 >>name ".ratios" }'
	done
}

# measure_in_turns NAME COMMAND [NAME COMMAND]...: as measure(), for workloads that use cost.h. Each
# process has a speed of its own, from where its memory lies, so they start afresh each round.
measure_in_turns() {
	local pairs=("$@") round i
	rm -f ./*.differences ./*.ratios .measured.*
	for ((round = 0; round < ROUNDS; round++)); do
		eval "${BEFORE:-:}"
		in_turns "$@"
		cat "$1.turns" >>".measured.$1"
	done
	for ((i = 0; i < $#; i += 2)); do
		median[${pairs[i]}]=$(calc "$(middle ".measured.$1") + $(middle "${pairs[i]}.differences")")
	done
}

# row FEATURE UNIT OURS PEER THEIRS TARGET [PEAK_BYTES]: see README.md.
row() {
	awk -v feature="$1" -v unit="$2" -v ours="$3" -v peer="$4" -v theirs="$5" -v target="$6" -v peak="${7:-}" '
	function shown(value) { return value == "" ? "" : sprintf(value >= 1000 ? "%.0f %s" : "%.3g %s", value, unit) }
	BEGIN {
		ratio = theirs == "" || ours <= 0 || theirs <= 0 ? "" : unit ~ /\/s$/ ? ours / theirs : theirs / ours
		verdict = target == "" ? "" : "met"
		for (i = split(target, goals, /, */); i; i--) {
			goal = goals[i]
			if (goal ~ /x$/) met = ratio != "" && ratio >= goal + 0
			else if (goal ~ /MB peak$/) met = peak / 1e6 <= goal + 0
			else if (goal ~ /^>/) met = ours + 0 >= substr(goal, 2) + 0
			else met = ours + 0 <= substr(goal, 2) + 0
			if (!met) verdict = "MISSED"
		}
		# A cost below zero says only that the two runs differed by more than the cost.
		if (ours + 0 < 0 || theirs + 0 < 0) verdict = "NOISE"
		printf "%-58s %14s  %-22s %14s %8s %9s  %-18s %s\n", feature, shown(ours), peer, shown(theirs),
			ratio == "" ? "" : sprintf(ratio < 100 ? "%.2fx" : "%.0fx", ratio),
			peak == "" ? "" : sprintf("%.1f MB", peak / 1e6), target, verdict
	}'
}
