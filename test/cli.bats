#!/usr/bin/env bats
load helpers
load profiles

@test "--version prints the release" {
	run -0 hpcprof --version
	[[ $output =~ ^hpcprof\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
}

@test "help lists every command, and each has --help with examples within 80 columns" {
	for command in run record stat merge report diff clean export cc; do
		contains "$(hpcprof help)" "  $command "
		run -0 hpcprof "$command" --help
		contains "$output" "usage: hpcprof $command"
		contains "$output" "Examples:"
		same "$(hpcprof help "$command")" "$output"
		same "$(grep -v '^  .*hpcprof ' <<<"$output" | awk 'length > 80')" ""
	done
}

@test "help explains the environment, the views, and every column of each" {
	contains "$(hpcprof help environment)" HPCPROF_OPTIONS
	contains "$(hpcprof help environment)" NO_COLOR
	for view in $(hpcprof help views | awk '/^  [a-z]/ { print $1 }'); do
		same "$view: $(hpcprof help "$view" | grep -E '^  [a-z_]+ *$' | grep -vE '.{18}' | xargs)" "$view: "
	done
}

@test "a mistyped command, option or view gets a suggestion" {
	run -2 hpcprof reprot
	contains "$output" "did you mean 'report'?"
	run -2 hpcprof report --fromat tsv
	contains "$output" "did you mean '--format'?"
	run -2 hpcprof report --view calers
	contains "$output" "did you mean 'callers'?"
	run -2 hpcprof help enviroment
	contains "$output" "did you mean 'environment'?"
	run -125 hpcprof run -rate 100 true
	contains "$output" "did you mean '--rate'?"
}

@test "a view given as an input is pointed to --view, and a lone letter suggests nothing" {
	run -2 hpcprof report hang
	contains "$output" "did you mean '--view hang'?"
	run -2 hpcprof report -o out.txt
	lacks "$output" "did you mean"
}

@test "--sort and --columns take the headings that text output shows" {
	profile a.prof <<<$'main;big 3000\nmain;small 1000'
	run -0 hpcprof report a.prof --format csv --columns name,self,self% --sort -self --exclude main
	same "$output" $'name,self_s,self_pct\nsmall,1,25\nbig,3,75'
	run -2 hpcprof report a.prof --sort self%s
}

@test "a forgotten command gets the whole line to type" {
	run -2 hpcprof ./app -n 'a b'
	contains "$output" "did you mean 'hpcprof run ./app -n 'a b''?"
	run -2 hpcprof sleep 1
	contains "$output" "did you mean 'hpcprof run sleep 1'?"
	run -2 hpcprof --view mpi
	contains "$output" "did you mean 'hpcprof report --view mpi'?"
}

@test "a bad value is refused, not adjusted" {
	run -2 hpcprof report --top many
	contains "$output" "--top needs a whole number"
	run -2 hpcprof report --rank 3-1
	contains "$output" "--rank: expected numbers or ranges"
	run -2 hpcprof report --filter '('
	contains "$output" "bad regular expression"
	run -2 hpcprof report --top
	contains "$output" "--top needs a value"
}

@test "HPCPROF_OPTIONS gives defaults that the command line overrides" {
	export HPCPROF_OPTIONS="-q --name 'from env' --rate 100"
	run -0 hpcprof run true
	same "$output" ""
	same "$(cell label value --view summary)" "from env"
	hpcprof stat --name typed true
	same "$(cell label value --view summary)" typed
}

@test "HPCPROF_OPTIONS runs no command, and a mistake in it is named" {
	# shellcheck disable=SC2016 # it must stay unexpanded
	HPCPROF_OPTIONS='--name $(touch made)' run -125 hpcprof run true
	[ ! -e made ]
	HPCPROF_OPTIONS=--rat run -125 hpcprof run true
	contains "$output" "HPCPROF_OPTIONS: unknown option '--rat'"
}

@test "escapes, numbers and ranges survive a round trip" {
	"$BUILD/test/text_round_trip"
}
