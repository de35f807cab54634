#!/usr/bin/env bats
# The HTML page and the SVG, in Chromium.
load helpers
load export

# One recording serves several tests. MPI's own threads would add rows whenever a sample hit them.
relay_page() {
	need mpirun.openmpi
	if [ ! -e "$BATS_FILE_TMPDIR/relay.html" ]; then
		compile mpicc.openmpi export/relay.c
		hpcprof record -q mpirun.openmpi -np 2 ./relay
		hpcprof export --thread 0 -o "$BATS_FILE_TMPDIR/relay.html"
	fi
	cp "$BATS_FILE_TMPDIR/relay.html" .
}

shapes_page() {
	write_shapes
	hpcprof export -o shapes.html shapes.folded
}

@test "the table sorts and searches" {
	shapes_page
	drive shapes.html profile/table
}

@test "the flame graph zooms, searches and turns over, by mouse and by keys" {
	shapes_page
	drive shapes.html profile/flame
}

@test "the page follows the system's theme, and switches" {
	shapes_page
	drive shapes.html profile/themes
}

@test "the SVG zooms and searches" {
	write_shapes
	hpcprof export -o shapes.svg shapes.folded
	drive shapes.svg svg/zoomAndSearch
}

@test "a comparison's flame graph shows what grew and what vanished" {
	write_shapes
	printf '%s\n' 'main;solve 30' 'main;solve;dot 90' >after1.folded
	printf '%s\n' 'main;solve.isra.0 30' 'main;solve.isra.0;dot 110' >after2.folded
	hpcprof diff --format html shapes.folded --vs after1.folded after2.folded >diff.html
	drive diff.html profile/comparison
}

@test "the first screen names the rank that the others wait for, and its code" {
	relay_page
	drive relay.html profile/text '#overview' >overview
	grep . overview | sed -n 2p | grep -i 'rank 0'
	contains "$(cat overview)" "for rank 0 (late sender). The cause: produce, then MPI_Send"
}

@test "the timeline zooms and pans by wheel, drag and keys" {
	relay_page
	drive relay.html timeline/zoomAndPan
	drive relay.html timeline/panningKeepsThePicture
}

@test "the timeline shows messages, their arrows, utilisation and the critical path" {
	relay_page
	drive relay.html timeline/messages
}

@test "the matrix and the ranks' bars give the job's figures" {
	relay_page
	drive relay.html profile/ranksAndMatrix
}

@test "every part is within reach of the keyboard, and of a phone's screen" {
	relay_page
	drive relay.html profile/keyboard
	drive relay.html profile/narrow
}

@test "a task tells which thread submitted it, and how long before" {
	compile cc export/handover.c -pthread
	hpcprof record -q ./handover pack
	hpcprof export -o tasks.html
	drive tasks.html timeline/details '^pack$' 2 >details
	grep -E '^pack on handover, thread 1 .* submitted .* earlier by handover, thread 0$' details
}

@test "a long timeline is joined, says so, and keeps the exact count and time" {
	write_ring 2 400000
	hpcprof export -o long.html ring
	between "$(stat -c %s long.html)" 1e6 20e6
	drive long.html profile/text .completeness >said
	contains "$(cat said)" "Not all 2,400,002 events are shown apart"
	contains "$(cat said)" "of 800,000 messages"
	drive long.html timeline/contents >contents
	same "$(awk -F'\t' '{ events += $4 } END { print events }' contents)" 2400002
	between "$(awk -F'\t' '$1 == "rank 0" && $3 == "solve" { print $5 }' contents)" 1.19999 1.20001
}

@test "--from and --to bring back every event of a part" {
	write_ring 2 400000
	hpcprof export -o part.html --from 1 --to 1.004 ring
	drive part.html profile/text '#timeline' >timeline
	contains "$(cat timeline)" "1.00000 s to 1.00400 s"
	contains "$(cat timeline)" "6,002 events."
}

@test "thousands of ranks fit on the screen, and the slow one is named" {
	write_ring 2000 5
	hpcprof export -o wide.html ring
	drive wide.html timeline/manyRanks 2000 666
	drive wide.html timeline/panningKeepsThePicture
}

@test "a Legion log has a row for each processor" {
	need_shared
	hpcprof export -o legion.html "$SHARED/data/legion/flexflow/prof_0.gz"
	drive legion.html timeline/contents >contents
	for kind in CPU GPU Utility; do
		cut -f2 contents | grep -q "^$kind"
	done
}

@test "the page of a hung job names the rank, and says that the job was killed" {
	need mpirun.openmpi
	compile mpicc.openmpi export/relay.c
	hpcprof run -q mpirun.openmpi -np 2 ./relay hang 3>&- &
	for _ in {1..300}; do
		hpcprof report --view hang -f tsv 2>/dev/null | grep -q suspect && break
		sleep 0.2
	done
	kill $!
	wait $! || true
	hpcprof export -o hung.html
	drive hung.html profile/text '#overview' >overview
	contains "$(cat overview)" "The job hangs on rank 0, in main"
	contains "$(cat overview)" "killed"
}

@test "a baseline, which has no stacks, still gets its figures" {
	hpcprof stat -q true
	hpcprof export -o stat.html
	drive stat.html profile/text main >shown
	contains "$(cat shown)" "wall time"
	lacks "$(cat shown)" "Flame graph"
}

@test "odd names stay text in the page, the SVG and a comparison (R7)" {
	SOLVE=$ODD_NAME_ESCAPED write_ring 2 1
	mv ring "${ODD_NAME//\//}"
	hpcprof export -o odd.html --rank 0 "${ODD_NAME//\//}"
	hpcprof export -o odd.svg "${ODD_NAME//\//}"
	hpcprof diff --format html --rank 0 "${ODD_NAME//\//}" "${ODD_NAME//\//}" >diff.html
	drive odd.html profile/plainText "$ODD_NAME"
	drive diff.html profile/plainText "$ODD_NAME"
	drive odd.svg svg/plainText "$ODD_NAME_ESCAPED"
}
