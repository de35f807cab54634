#!/usr/bin/env bats
# The command, and the exports for other tools. page.bats drives the HTML page.
load helpers
load export

@test "folded stacks come back as they went in, costliest first" {
	write_shapes
	run -0 hpcprof export --format folded shapes.folded
	same "$output" "main;solve 30
main;solve;dot 50
main;output 10
main;output;dot 10"
}

@test "folded times are the report's, in nanoseconds, for any selection" {
	write_ring 4 20
	for selection in "" "--rank 1" "--from 0.00002 --to 0.00004"; do
		# shellcheck disable=SC2086
		same "$(hpcprof export -f folded $selection ring | awk '/^main;solve / { print $2 }')" \
			"$(cell solve self_s $selection ring | awk '{ printf "%.0f", $1 * 1e9 }')"
	done
	same "$(hpcprof export -f folded --rank 1 ring | grep solve)" "main;solve 60000"
}

@test "--by gives each rank and thread its own stacks" {
	write_ring 4 20
	hpcprof export -f folded --by rank ring >ranks
	same "$(wc -l <ranks)" 16
	grep -qx 'rank_1;main;solve 60000' ranks
	hpcprof export -f folded --by thread ring | grep -qx 'rank_1;thread_0;main;solve 60000'
}

@test "flamegraph.pl reads folded stacks with odd names, and finds the same total" {
	flamegraph=/usr/share/perl5/Devel/NYTProf/flamegraph.pl
	[ -e "$flamegraph" ] || skip "libdevel-nytprof-perl is not installed"
	SOLVE="$ODD_NAME_ESCAPED 2" write_ring 2 2
	hpcprof export -f folded ring | perl "$flamegraph" --countname ns >flame.svg
	grep -qF '<title>all (16,000 ns, 100%)</title>' flame.svg
}

@test "--fold-mpi ends stacks at the MPI call" {
	printf '%s\n' 'main;MPI_Wait;poll 3' 'main;MPI_Wait 2' 'main;poll 1' >mpi.folded
	same "$(hpcprof export -f folded --fold-mpi mpi.folded | xargs)" "main;MPI_Wait 5 main;poll 1"
}

@test "a name that ends in a number is not taken for a cost" {
	SOLVE='step 2' write_ring 2 1
	hpcprof export -f folded --rank 0 ring | grep -qx 'main;step_2 3000'
}

@test "the output's name chooses the format, and .gz compresses" {
	write_ring 2 1
	hpcprof export ring -o a.svg
	hpcprof export ring -o a.json.gz
	hpcprof export ring -o a.folded
	hpcprof export ring -o a.html
	hpcprof export ring -o b.svg --format folded
	contains "$(head -2 a.svg)" "<svg"
	contains "$(zcat a.json.gz)" traceEvents
	same "$(head -1 a.html)" "<!DOCTYPE html>"
	cmp a.folded b.svg
	hpcprof export ring | cmp - a.html
}

@test "an export that cannot be made says why, and leaves the old file" {
	write_shapes
	echo old >out
	run -2 hpcprof export -f perfetto -o out shapes.folded
	contains "$output" "hpcprof record"
	hpcprof stat -q -o baseline true
	run -2 hpcprof export -f flame -o out baseline
	contains "$output" "has no call stacks"
	write_ring 2 3
	sed -i '9s/.*/c\tx/' ring/rank1.trace
	for format in html perfetto; do
		run -2 hpcprof export -f "$format" -o out ring
		contains "$output" "rank1.trace:9:"
	done
	same "$(cat out*)" old
	run -2 hpcprof export -o graph.png shapes.folded
	[ ! -e graph.png ]
	run -2 hpcprof export -o /dev/full shapes.folded
	contains "$output" "No space left"
}

@test "an export never overwrites its input" {
	write_shapes
	write_ring 2 1
	cp shapes.folded before
	run -2 hpcprof export -o ./shapes.folded shapes.folded
	cmp before shapes.folded
	run -2 hpcprof export -o ring/rank0.trace ring
	contains "$output" "is not overwritten"
}

@test "--open starts the browser on a new file, and replaces none" {
	write_shapes
	mkfifo opened
	# shellcheck disable=SC2016
	printf '#!/bin/sh\necho "$1" >opened\n' >browser
	chmod +x browser
	echo mine >hpcprof.html
	BROWSER=./browser hpcprof export --open shapes.folded
	same "$(timeout 20 cat opened)" "$(pwd -P)/hpcprof-2.html"
	same "$(cat hpcprof.html)" mine
	BROWSER=./absent run -2 hpcprof export --open -o kept.html shapes.folded
	contains "$output" "wrote kept.html, but cannot start ./absent"
	[ -s kept.html ]
	run -2 hpcprof export --open -f folded shapes.folded
}

@test "an export piped into head stops quietly (R9)" {
	write_ring 2 20000
	hpcprof export -f perfetto ring 2>errors | head -1
	[ ! -s errors ]
}

@test "perfetto has every call, and an arrow from each send to its receive" {
	need node mpirun.openmpi
	compile mpicc.openmpi export/relay.c
	hpcprof record -q mpirun.openmpi -np 3 ./relay
	hpcprof export -o trace.json
	trace_events trace.json >events
	same "$(grep -cP '^slice\trank 0 on .*\tthread 0\tMPI_Send\t.*"bytes":1000,"peer":2,"tag":7' events)" 10
	for rank in 1 2; do
		same "$(grep -cP "^flow\tmessage\trank 0 .*\tMPI_Send\trank $rank .*\tMPI_Recv$" events)" 10
	done
	grep -qP '^slice\trank 0 .*\(samples\)\tproduce\t' events
	hpcprof export -o part.json --rank 0,2 --from 0.8 --to 1.3
	trace_events part.json >part
	lacks "$(cat part)" "rank 1"
}

@test "perfetto has an arrow from each task's submit to its start" {
	need node
	compile cc export/handover.c -pthread
	hpcprof record -q ./handover pack
	hpcprof export -o trace.json
	same "$(trace_events trace.json | grep -cP '^flow\ttask\t.*/thread 0\tsubmit\t.*/thread 1\tpack$')" 5
}

@test "perfetto keeps a Legion log's overlapping tasks nested, by processor" {
	need node
	need_shared
	log=$SHARED/data/legion/flexflow/prof_0.gz
	hpcprof export -o trace.json "$log"
	trace_events trace.json >events
	grep -qP '^slice\t[^\t]*\tGPU' events
	read -r name calls < <(hpcprof report -f tsv --no-header --columns name,calls --top 1 --sort calls "$log" |
		tr ' ' '~')
	same "$(cut -f4 events | tr ' ' '~' | grep -cxF "$name")" "$calls"
}

@test "perfetto streams: a long timeline takes no more memory than a short one" {
	need /usr/bin/time
	write_ring 2 200000
	/usr/bin/time -f %M -o peak_kb hpcprof export -f perfetto ring | wc -c >size
	between "$(cat size)" 150e6 1e9
	between "$(cat peak_kb)" 1 "$(($(cat size) / 2000))"
}

@test "odd names stay one frame in folded stacks, and text in a trace (R7)" {
	need node
	SOLVE=$ODD_NAME_ESCAPED write_ring 2 1
	hpcprof export -f folded --rank 0 ring >stacks
	same "$(wc -l <stacks)" 4
	grep -qxF "main;${ODD_NAME_ESCAPED//;/:} 3000" stacks
	hpcprof export -o trace.json ring
	NAME=$ODD_NAME node -e 'const { traceEvents } = require("./trace.json");
		process.exit(traceEvents.filter(({ name }) => name === process.env.NAME).length - 2)'
}

@test "joining events loses none, and utilisation is the plain count" {
	"$BUILD/test/tracks"
}
