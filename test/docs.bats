#!/usr/bin/env bats
load helpers

# run_console FILE: runs the lines of its console blocks that start with "$ ".
# shellcheck disable=SC2016 # the backquotes are Markdown's
run_console() {
	local line count=0
	while read -r -u 3 line; do
		echo "$ $line"
		bash -o pipefail -c "$line" >>transcript 2>&1 || { tail -n 20 transcript && return 1; }
		count=$((count + 1))
	done 3< <(sed -n '/^```console/,/^```$/s/^\$ //p' "$1")
	[ $count -gt 0 ]
}

docs() {
	echo "$ROOT"/{README.md,INSTALL} "$ROOT"/share/doc/*.md "$ROOT"/formats/*.md
}

@test "the tutorial's commands run, and find the imbalance" {
	need mpicc mpirun
	cp "$ROOT/share/examples/imbalance.c" .
	run_console "$ROOT/share/doc/tutorial.md"
	contains "$(cat transcript)" "energy += 1 / sqrt"
	grep -E '^collective +1 +0 ' transcript
	[ -s imbalance.html ]
}

@test "the recipes' commands run" {
	need mpicc mpirun
	sed 's/STEPS = 40/STEPS = 1/' "$ROOT/share/examples/imbalance.c" >mpi.c
	mpicc -O2 -g -o app mpi.c -lm
	sed 's/: 100)/: 5)/; s/spin(40/spin(5/' "$PROGRAMS/diff/work.c" >app.c
	gcc -O2 -o old app.c
	cp old new
	hpcprof run -q mpirun -np 2 ./app
	run_console "$ROOT/share/doc/recipes.md"
	contains "$(cat comment.md)" "wall time"
}

@test "make demo profiles the example" {
	need mpicc mpirun
	mkdir build
	ln -s "$BUILD/bin" build/bin
	run -0 "$ROOT/share/packaging/demo" "$PWD/build"
	contains "$output" imbalance
	between "$(cell pair_energy self_pct demo)" 20 100
}

@test "every option and view that the docs give a command exists" {
	local checked=0 command rest word
	while read -r _ command rest; do
		help=$(hpcprof "$command" --help)
		previous=
		for word in $rest; do
			[[ $word == -- || $word == ./* || $word =~ ^(mpirun|mpiexec|srun|\||gcc|g\+\+|mpi.*)$ ]] && break
			[[ $word != --[a-z]* ]] || contains "$help" "${word%%=*}" || { echo "in: $command $rest" && false; }
			[[ $previous != --view || $word == [A-Z]* ]] || hpcprof help "$word" >/dev/null
			previous=$word checked=$((checked + 1))
		done
	done < <(docs | xargs grep -ohE "hpcprof (run|record|stat|merge|report|diff|clean|export|cc) [^\`#'*;]*" | sort -u)
	[ $checked -gt 100 ]
}

@test "every link between the docs leads somewhere" {
	local checked=0 file link
	for file in $(docs); do
		while read -r link; do
			[ -e "$(dirname "$file")/$link" ] || { echo "$file: $link" && false; }
			checked=$((checked + 1))
		done < <(grep -oE '\]\([^):#]+' "$file" | cut -c3-)
	done
	[ $checked -gt 30 ]
}
