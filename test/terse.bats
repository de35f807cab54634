#!/usr/bin/env bats
# What the terse chunks of a timeline leave out.
# shellcheck disable=SC2317 # on_each_mpi calls check
load helpers
load mpi

# example [SED_COMMAND]: a run that has the specification's terse chunk, without its notes.
example() {
	mkdir -p run
	cp "$ROOT/formats/example-timeline/rank0.prof" run
	{
		echo 'hpcprof timeline 2 0.3.0'
		sed -n '/^chunk.*terse/,/^\./p' "$ROOT/formats/timeline.md" | cut -c1-52 |
			sed -E "s/ +$//; s/ +/\t/g; s/_\t/\t/g; ${1:-}"
		printf 'end\twhole\n'
	} >run/rank0.trace
}

# logged INPUT: each call's start in nanoseconds, and its bytes.
logged() {
	hpcprof report --view calls --format tsv --no-header --columns time_s,detail "$1" 2>/dev/null |
		awk '{ printf "%.0f:%s\n", $1 * 1e9, substr($7, 7) }' | xargs
}

@test "the specification's terse chunk has the times and actions that its notes say, merged too" {
	example
	hpcprof merge -o merged.prof run
	for input in run merged.prof; do
		same "$(logged $input)" "0:64 100:24 200:64 300:24 400: 500:64 600:"
	done
	example 's/\tflat//'
	same "$(logged run)" "0:64 50:24 100:64 150:24 200: 250:64 300:"
}

@test "a chunk that is not terse implies nothing" {
	example 's/\tterse.*//; s/^a\t4/a\treceived/; /-$/d'
	same "$(logged run)" "0:64 50:64 100:64 150: 200: 250:"
}

@test "damage to a terse chunk is named with its line" {
	damage() {
		example "$1"
		run -2 hpcprof report --view calls run
		contains "$output" "$2"
	}
	damage 's/terse/tense/' "rank0.trace:2: expected the end of the line, got 'tense'"
	damage 's/^a\t4/a\t13/' "rank0.trace:4: expected a kind of action, got '13'"
	damage 's/-$/-\t1/' "rank0.trace:11: expected the end of the line, got '1'"
	damage 's/\tterse.*//' "rank0.trace:4: expected a kind of action, got '4'"
}

@test "random loops of calls are read back with all their times and actions" {
	"$BUILD/test/terse_round_trip"
}

@test "a loop's calls name no actions, and still give the profile's counts and bytes" {
	check() {
		WRAPPER=record scenario 2 messages mostly_alike
		# Of 700 sends, 500 are alike. Each of the 101 sizes is defined about once.
		between "$(awk '$1 == "c" && NF > 4' hpcprof.data/*/rank0-*.trace | wc -l)" 100 250
		between "$(grep -c ^a hpcprof.data/*/rank0-*.trace)" 101 220
		same "$(cell MPI_Send bytes_sent --view mpi --from 0) $(cell MPI_Recv bytes_recv --view mpi --from 0)" "510100 510100"
		same "$(hpcprof report --view sizes --format tsv --from 0 | sort)" "$(hpcprof report --view sizes --format tsv | sort)"
	}
	on_each_mpi check
}
