#!/usr/bin/env bats
# merge, and reading large or many inputs.
load helpers
load profiles

generate() {
	"$BUILD/test/generate_run" "$@"
}

# same_views A B [VIEW...]
same_views() {
	local a=$1 b=$2 view
	shift 2
	[ $# -gt 0 ] || set -- flat tree callers lines summary ranks mpi sites matrix sizes comms advice regions tasks
	for view; do
		hpcprof report --format tsv --view "$view" "$a" >a.tsv 2>a.notes
		hpcprof report --format tsv --view "$view" "$b" >b.tsv 2>b.notes
		diff a.tsv b.tsv
		diff a.notes b.notes
	done
}

nothing_left() {
	same "$(find . -name 'out*' -o -name '.hpcprof-*' -o -name 'hpcprof-*')" ""
}

# as_worker RANK RANKS COMMAND...: as if srun had started it.
as_worker() {
	SLURM_JOB_ID=77 SLURM_STEP_ID=0 SLURM_PROCID=$1 SLURM_NTASKS=$2 exec "${@:3}"
}

@test "a merged file gives the same tables in every view, plain, in gzip and on stdin" {
	generate run 12 200
	hpcprof merge -o all.prof run
	hpcprof merge -o all.prof.gz run
	zcat all.prof.gz | cmp - all.prof
	hpcprof merge -o - run | cmp - all.prof
	same_views run all.prof
	same_views run all.prof.gz flat mpi
	same "$(hpcprof report --format tsv --rank 3-5 - <all.prof.gz)" "$(hpcprof report --format tsv --rank 3-5 run)"
	same "$(hpcprof report --format tsv --by thread all.prof)" "$(hpcprof report --format tsv --by thread run)"
}

@test "a real run's merged file needs no binaries, and keeps the timeline" {
	need mpirun.openmpi
	compile mpicc.openmpi merge/ring.c
	timeout 60 hpcprof record -q mpirun.openmpi -np 2 ./ring
	hpcprof merge -o all.prof.gz
	hpcprof merge -o part_%.prof
	hpcprof merge -o - part_1.prof part_0.prof | cmp - <(zcat all.prof.gz)
	same_views hpcprof.data all.prof.gz flat lines sites calls waits critical-path
	hpcprof report --format tsv --view lines >before
	rm -r ring hpcprof.data
	hpcprof report --format tsv --view lines --rank 0-1 all.prof.gz | diff - before
	contains "$(cut -f 1 before)" work
	same "$(hpcprof report --format tsv --no-header --view calls --filter MPI_Sendrecv - <all.prof.gz | wc -l)" 20
}

@test "any grouping and order of the ranks gives the same bytes, and a process given twice counts once" {
	local seed rank part groups
	for seed in 1 2 3 4 5 6; do
		rm -rf run ./*.prof*
		RANDOM=$seed
		generate run 9 60 $seed
		hpcprof merge -o whole.prof run
		groups=(0 8 4)
		for rank in {0..8} $((RANDOM % 9)); do
			groups[RANDOM % 3]+=,$rank
		done
		hpcprof merge --rank "${groups[0]}" -o a.prof run
		hpcprof merge --rank "${groups[1]}" -o b.prof.gz run
		hpcprof merge --rank "${groups[2]}" -o c.prof whole.prof
		hpcprof merge -o ab.prof b.prof.gz a.prof
		for part in "c.prof ab.prof" "a.prof c.prof b.prof.gz" "ab.prof run c.prof" "$(find run -name '*.prof' | sort -r)"; do
			# shellcheck disable=SC2086 # several files
			hpcprof merge -o - $part | cmp - whole.prof
		done
	done
}

@test "other tools' files merge in parts as they do at once" {
	local format
	for format in tau madness legion; do
		hpcprof merge -o whole.prof "$FIXTURES/$format"
		hpcprof merge -o "${format}_%.gz" "$FIXTURES/$format"
		hpcprof merge -o - "${format}_1.gz" "${format}_0.gz" "$FIXTURES/$format" | cmp - whole.prof
		same_views "$FIXTURES/$format" whole.prof flat tree tasks summary events processors memories
	done
	same_views "$FIXTURES/legion" whole.prof calls
	same "$(cell top calls whole.prof)" 1
}

@test "of two checkpoints of a process the later counts" {
	profile early.prof state=running <<<"main 100"
	profile late.prof <<<"main 300"
	same "$(cell main self_s early.prof late.prof)" 0.3
	same "$(cell main self_s late.prof early.prof)" 0.3
}

@test "two jobs in one folder are never mixed silently (F8)" {
	mkdir both
	profile both/a.prof job=monday <<<"main 100"
	profile both/b.prof job=tuesday rank=1 <<<"main 300"
	run -2 hpcprof merge -o out.prof both
	contains "$output" "both/a.prof and both/b.prof are of different jobs"
	contains "$output" "--repeats"
	run -2 hpcprof report both
	hpcprof merge -o a.prof both/a.prof
	run -2 hpcprof merge -o out.prof a.prof both/b.prof
	nothing_left
}

@test "--repeats gives the mean of the jobs, whatever their order and grouping" {
	profile a.prof job=a <<<"main 100"
	profile b0.prof job=b <<<"main 200"
	profile b1.prof job=b repeat=1 start_s=9 <<<"main 300"
	profile c.prof job=c <<<"main 600"
	hpcprof merge --repeats -o all.prof c.prof b?.prof a.prof
	same "$(cell main self_s all.prof)" 0.3
	hpcprof merge --repeats -o part.prof b?.prof c.prof
	hpcprof merge --repeats -o - part.prof a.prof b1.prof | cmp - all.prof
	hpcprof merge -o - all.prof | cmp - all.prof
	run -2 hpcprof merge -o out.prof part.prof a.prof
	echo 'a;b 10' >one.folded
	echo 'a;b 20' >two.folded
	hpcprof merge --repeats -o stacks.prof one.folded two.folded one.folded
	same "$(cell b self_count stacks.prof)" 15
}

@test "an input, or any other measurement, is never overwritten" {
	generate run 2 20
	hpcprof merge -o part_%.prof run
	ln -s part_0.prof link.prof
	cp "$FIXTURES/folded/stacks.folded" .
	cksum run/* part_* stacks.folded >before
	local output_name
	for output_name in part_0.prof ./link.prof part_%.prof run/rank0-* stacks.folded; do
		run -2 hpcprof merge -o "$output_name" part_?.prof
		contains "$output" "never overwritten"
	done
	# shellcheck disable=SC2094 # that is the mistake
	run -2 hpcprof merge -o part_0.prof - <part_0.prof
	cksum run/* part_* stacks.folded | diff - before
}

@test "a failure leaves no output, and an older file as it was" {
	generate run 6 200
	echo older >old.prof
	run -2 bash -c 'ulimit -f 8; hpcprof merge -o old.prof run'
	contains "$output" "cannot write old.prof"
	run -2 hpcprof merge -o nowhere/out.prof run
	sed -i '30s/[0-9a-f]*$/x/' run/rank4-*
	run -2 hpcprof merge -o out.prof run
	contains "$output" ".prof:30: expected a hexadecimal number, got 'x'"
	run -2 hpcprof merge -o out_%.gz run
	run -2 hpcprof merge -o old.prof run
	same "$(cat old.prof*)" older
	nothing_left
}

@test "a damaged line in a merged file is named by its number" {
	generate run 3 20
	hpcprof merge -o all.prof run
	local line
	line=$(grep -n '^path' all.prof | tail -n 1 | cut -d : -f 1)
	sed "${line}s/[0-9]*$/x/" all.prof >bad.prof
	run -2 hpcprof report --view mpi bad.prof
	contains "$output" "bad.prof:$line: expected"
}

@test "a % in the name gives a file per rank, each whole by itself" {
	generate run 11 40
	hpcprof merge -o prof_%.gz run
	same "$(echo prof_*.gz | wc -w)" 11
	same "$(hpcprof report --format tsv prof_10.gz 2>/dev/null)" "$(hpcprof report --format tsv --rank 10 run)"
	hpcprof merge -o all.prof run
	cat prof_*.gz >joined.gz
	hpcprof merge -o - joined.gz | cmp - all.prof
	cat run/* | hpcprof merge -o - - | cmp - all.prof
	cat run/*.prof >joined.prof
	run -2 hpcprof report joined.prof
	contains "$output" "more follows the profile"
}

@test "a summary is small, keeps the tables over all ranks, and refuses the rest" {
	generate run 100 200
	hpcprof merge -o all.prof run
	hpcprof merge --summarize -o summary.prof run
	between "$(stat -c %s summary.prof)" 1 $(($(stat -c %s all.prof) / 10))
	same_views run summary.prof flat tree callers lines summary mpi sites sizes comms advice
	same "$(hpcprof report --format tsv --no-header --view mpi --filter Isend summary.prof | wc -l)" 1
	local options
	for options in "--view ranks" "--view matrix" "--rank 3" "--by rank" "--thread 0"; do
		# shellcheck disable=SC2086 # an option and its value
		run -2 hpcprof report $options summary.prof
		contains "$output" "is a summary"
	done
	run -2 hpcprof merge -o out.prof summary.prof
	run -0 hpcprof report --view summary --source calls summary.prof
	contains "$output" "--source has no effect"
}

@test "a merged file cut at any byte is marked as cut or refused" {
	generate run 2 10
	hpcprof merge -o all.prof run
	hpcprof merge -o all.prof.gz "$FIXTURES/legion"
	"$BUILD/test/merged_cuts" all.prof
	"$BUILD/test/merged_cuts" all.prof.gz
	head -c -300 all.prof >cut.prof
	hpcprof merge -o again.prof cut.prof
	contains "$(hpcprof report again.prof)" "rank 1 has a file cut short"
}

@test "a merged file and profiles with CRLF read as those with LF do (R8)" {
	generate run 3 40
	hpcprof merge -o all.prof run
	sed 's/$/\r/' all.prof >crlf.prof
	same_views all.prof crlf.prof flat mpi
	sed -i 's/$/\r/' run/*
	hpcprof merge -o - run | cmp - all.prof
	hpcprof merge -o - crlf.prof | cmp - all.prof
}

@test "the example in the specification is what merge writes" {
	local release
	release=$(hpcprof --version | grep -oE '[0-9]+(\.[0-9]+)+')
	sed -E "s/^(hpcprof (merged|names) 1) .*/\\1 $release/" "$ROOT/formats/merged.example" >expected
	hpcprof merge -o - "$ROOT/formats/merged.example" | diff - expected
}

@test "under mpirun the processes share the work, and the result is the same" {
	generate run 10 100
	hpcprof merge -o alone.prof.gz run
	hpcprof merge -o alone_%.prof run
	local mpirun
	for mpirun in mpirun.openmpi mpirun.mpich; do
		need $mpirun
		timeout 60 $mpirun -np 3 hpcprof merge -o shared.prof.gz run
		cmp shared.prof.gz alone.prof.gz
		timeout 60 $mpirun -np 3 hpcprof merge -o shared_%.prof alone.prof.gz
		cat shared_?.prof | cmp - <(cat alone_?.prof)
		timeout 60 $mpirun -np 3 hpcprof merge --rank 7 -o shared.prof run
		cmp shared.prof alone_7.prof
		rm shared*
	done
	nothing_left
}

@test "shares that hold parts of one rank, or of two jobs, are put right or refused" {
	mkdir run
	profile run/a.prof rank=1 <<<"main 100"
	profile run/b.prof rank=0 <<<"main 200"
	profile run/c.prof rank=1 start_s=5 <<<"main 400"
	(as_worker 1 2 hpcprof merge -o all.prof run) &
	(as_worker 0 2 hpcprof merge -o all.prof run)
	wait $!
	hpcprof merge -o - run | cmp - all.prof
	profile run/a.prof job=other <<<"main 100"
	(as_worker 1 2 hpcprof merge -o out.prof run) &
	run -2 as_worker 0 2 hpcprof merge -o out.prof run
	contains "$output" "different jobs"
	wait $! && false
	nothing_left
}

@test "a worker that dies, fails or never starts fails the merge clearly" {
	generate run 4 40
	run -2 as_worker 0 2 hpcprof merge --patience 1 -o out.prof run
	contains "$output" "worker 1 of 2 has not turned up"

	(as_worker 1 2 hpcprof merge -o out.prof run) &
	timeout 20 bash -c 'until [ -e .hpcprof-merge-*/alive.1 ]; do sleep 0.02; done'
	kill -KILL $!
	wait $! || true
	run -2 as_worker 0 2 hpcprof merge --patience 1 -o out.prof run
	contains "$output" "worker 1 of 2 has died"

	sed -i '30s/[0-9a-f]*$/x/' run/rank3-*
	(as_worker 1 2 hpcprof merge -o out.prof run) &
	run -2 as_worker 0 2 hpcprof merge -o out.prof run
	contains "$output" "worker 1: run/rank3-node0000-4003.prof:30: expected"
	wait $! && false
	nothing_left
}

@test "10,000 ranks merge and report in memory far below their size, and so does a subset (R4)" {
	need_unsanitized
	generate run 10000 400
	between "$(du -sm --apparent-size run | cut -f 1)" 180 400
	export MALLOC_ARENA_MAX=1
	(ulimit -d 150000 && taskset -c 0 hpcprof merge -o all.prof run && taskset -c 0 hpcprof report --format tsv run >expected)
	hpcprof report --format tsv all.prof | diff - expected
	same "$(cell MPI_Allreduce calls --view mpi --rank 5000-5099 all.prof)" \
		$((100 * $(cell MPI_Allreduce calls --view mpi --rank 0 run)))
	local view
	for view in summary advice hang mpi matrix comms; do
		between "$(timeout 60 hpcprof report --view $view --top 30 all.prof | wc -l)" 2 80
	done
	rm -r run all.prof
}

@test "past the limits on lines, depth, records and gzip, an input is refused in little memory" {
	need_unsanitized
	{ echo 'a;b 1' && head -c 20M /dev/zero | tr '\0' x; } >long
	{ yes 'f;' | head -n 100001 | tr -d '\n' && echo 'g 1'; } >deep
	{ echo 'a;b 1' && head -c 200M /dev/zero | tr '\0' '\n'; } | gzip >bomb.gz
	{ sed '/^$/q' "$FIXTURES/legion/prof_0" && printf '\4\0\0\0' && head -c 20M /dev/zero | tr '\0' x; } >record
	local file message
	while read -r file message; do
		run -2 bash -c "ulimit -d 200000; timeout 20 hpcprof report $file"
		contains "$output" "$message"
	done <<-END
		long long:2: the line is over 16 MiB
		deep deep:1: a stack has over 100000 frames
		bomb.gz expands over 500 times
		record a record is over 16 MiB
		/dev/zero it is a device
	END
}

@test "runs of a script become repeats of the same ranks, whatever ids their launcher gave" {
	for job in a b; do
		mkdir $job
		profile $job/0.prof job=$job world=mpirun-$job rank=0 ranks=2 <<<"solve 300"
		profile $job/1.prof job=$job world=mpirun-$job rank=1 ranks=2 <<<"solve 100"
	done
	hpcprof merge --repeats -o both.prof a b
	for option in "" --fold-mpi; do
		same "$(hpcprof report $option --format tsv --no-header --columns self_s,min_s,mean_s,max_s both.prof | xargs)" "0.4 0.1 0.2 0.3"
	done
	same "$(cell ranks value --view summary both.prof) $(cell imbalance_s value --view summary both.prof)" "2 0.1"
	hpcprof merge --repeats -o again.prof both.prof a
	cmp both.prof again.prof
	hpcprof merge --repeats --rank 0 -o part.prof a b
	hpcprof merge --repeats -o again.prof a b part.prof
	cmp both.prof again.prof
	# As 0.2.0 joined them.
	sed -i '2s/^process\tb\t0/process\ta\t1/' b/*.prof
	hpcprof merge -o old.prof a b
	same "$(cell solve max_s old.prof) $(cell ranks value --view summary old.prof)" "0.3 2"
}

@test "a profile or merged file whose lines end in CR alone is not taken for a cut one" {
	for kind in profile merged; do
		tr '\n' '\r' <"$FIXTURES/$kind/mpi.prof" >bad.prof
		run -2 hpcprof report bad.prof
		contains "$output" "bad.prof: its lines end in CR alone"
	done
}
