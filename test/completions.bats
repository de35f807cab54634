#!/usr/bin/env bats
load helpers

# completes SETUP SHELL...: the shell completes commands, options, views, runs, files and programs.
completes() {
	local setup=$1 typed completed
	shift
	need "$1" python3
	hpcprof run -q --name baseline true
	touch results.prof
	while IFS='|' read -r typed completed; do
		same "$(HOME=$PWD TERM=dumb python3 "$PROGRAMS/type_at_shell.py" "$setup" "$typed" "$@")" "$completed"
	done <<-E
		hpcprof rep|hpcprof report
		hpcprof report --no-h|hpcprof report --no-header
		hpcprof report --view cri|hpcprof report --view critical-path
		hpcprof report --format=ts|hpcprof report --format=tsv
		hpcprof diff basel|hpcprof diff baseline
		hpcprof report result|hpcprof report results.prof
		hpcprof run --rate 100 sha256s|hpcprof run --rate 100 sha256sum
	E
}

@test "bash completes from the command tables" {
	completes "source $ROOT/completions/hpcprof.bash" bash --norc -i
}

@test "zsh completes from the command tables" {
	completes "bindkey -e; fpath+=($ROOT/completions); autoload compinit; compinit -u" zsh -f -i
}

@test "fish completes from the command tables" {
	completes "source $ROOT/completions/hpcprof.fish" fish --no-config -i
}
