#!/usr/bin/env bats
# The collector: nothing is lost however a program ends, and nothing that befalls it harms one.
load helpers
load programs/sampling/build

RUNTIME=$BUILD/lib/hpcprof/libhpcprof.so

setup_file() {
	build_programs processes.c stacks.c
}

teardown() {
	[ ! -s progress ] || kill -KILL "$(awk '{ print $1; exit }' progress)" 2>/dev/null || true
	[ -z "${wrapper-}" ] || kill -KILL "$wrapper" 2>/dev/null || true
}

# await COMMAND...: until it succeeds, for a minute at most.
await() {
	for _ in {1..1200}; do
		"$@" && return
		sleep 0.05
	done
	return 1
}

@test "a crash or a signal loses nothing, and the profile names the signal (F1)" {
	ulimit -c 0
	for signal in 15 9 11 6; do
		for via in 'exec "$@"' '"$@"; :'; do
			SIGNAL=$signal run hpcprof run -q sh -c "$via" - processes signal
			between "$(cell work total_s)" 0.26 0.34
			file=$(profile_of processes)
			contains "$(grep ^process "$file")" $'\tkilled\t'
			# Older kernels tell only the parent.
			if [[ $via == exec* || -n $(figure signal "$file") ]]; then
				same "$(figure signal "$file")" "$signal"
			fi
			rm -r hpcprof.data
		done
	done
}

@test "the status and figures of a process that is not hpcprof's child are its own" {
	run -0 hpcprof run -q sh -c 'processes abrupt; stacks none; true'
	same "$(figure exit_status "$(profile_of processes)")" 7
	contains "$(grep ^process "$(profile_of stacks)")" $'\tfailed\t'
	rm -r hpcprof.data
	profile sh -c 'processes bytes; true'
	file=$(profile_of processes)
	same "$(figure written_bytes "$file")" 1500005
	between "$(figure peak_bytes "$file")" $((64 << 20)) $((72 << 20))
	same "$(grep -hP '^figure\twritten_bytes' hpcprof.data/*/*.prof | cut -f3 | sum)" 1500005
}

@test "killing the collector with the program loses at most two seconds (F1)" {
	hpcprof run -q processes forever >progress 3>&- &
	wrapper=$!
	await grep -q ' 3000$' progress
	kill -KILL "$wrapper" "$(awk '{ print $1; exit }' progress)"
	between "$(cell work total_s)" 1 4
	lacks "$(records process 12)" finished
}

@test "checkpoints back off, but never past what may be lost" {
	"$BUILD/test/checkpoint_schedule"
}

@test "a forked child that ends before its first sample still counts" {
	profile processes brief-children
	between "$(records process 14 | sum)" 30e6 80e6
}

@test "programs start and end while the collector is stopped or dead" {
	for signal in STOP KILL; do
		rm -f ready go ended
		hpcprof run -q setsid sh -c '(touch ready; until [ -e go ]; do sleep 0.05; done
			processes works && processes abrupt; echo $? >ended) & wait' 3>&- &
		wrapper=$!
		await test -e ready
		kill -"$signal" "$wrapper"
		SECONDS=0
		touch go
		await test -s ended
		same "$(cat ended)" 7
		between "$SECONDS" 0 8
		kill -KILL "$wrapper" 2>/dev/null || true
	done
}

@test "a limit on file size gives one warning, and the program finishes (F4)" {
	run -0 --separate-stderr bash -c 'ulimit -Sf 2; hpcprof run -q sh -c "stacks deep; stacks deep"'
	same "$output" $'done\ndone'
	# shellcheck disable=SC2154 # set by run
	same "$(grep -c 'File too large' <<<"$stderr")" 1
	run -0 --separate-stderr bash -c 'ulimit -f 2; hpcprof run -q stacks deep'
	same "$output" "done"
	contains "$stderr" "ulimit -f"
}

@test "a full disk gives one warning, and the program finishes (F4)" {
	unshare -rm true || skip "cannot make a mount namespace"
	mkdir small
	run -0 --separate-stderr unshare -rm sh -c 'mount -t tmpfs -o size=64k none small &&
		hpcprof run -q -o small sh -c "cat /dev/zero >small/filler 2>&-; stacks branching"'
	same "$output" "done"
	same "$(grep -c 'No space left' <<<"$stderr")" 1
}

@test "a tight limit on address space still leaves room for the program" {
	need_unsanitized
	ulimit -v 200000
	profile processes works
	between "$(cell work total_s)" 0.26 0.34
}

@test "a program that closes every descriptor gets none of ours in its files (F5)" {
	profile --rate 1000 processes closes
	same "$(wc -c <mine)" 0
	between "$(cell work total_s)" 0.26 0.34
}

@test "everything works where files can be neither mapped nor locked (F9)" {
	compile cc sampling/shared_file_system.c -D_GNU_SOURCE -shared -fPIC -ldl
	ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$PWD/shared_file_system profile processes works
	between "$(LD_PRELOAD=$PWD/shared_file_system cell work total_s)" 0.26 0.34
}

@test "hundreds of short children get one small file each" {
	# shellcheck disable=SC2016 # for the inner shell
	profile sh -c 'for i in $(seq 300); do env true; done; echo done'
	same "$(profile_of true | wc -l)" 300
	same "$(profile_of env | wc -l)" "$(profile_of env | xargs -r grep -lP '^cost(\t\d+){3}\t[1-9]' | wc -l)"
}

@test "a program that scribbles over the shared memory does not hurt the collector" {
	for seed in {1..40}; do
		SEED=$seed run -0 timeout 60 hpcprof run -q processes scribbles
	done
}

@test "without a collector the runtime stays out of the way" {
	for address in '' "nobody-$$"; do
		same "$(HPCPROF_COLLECTOR=$address LD_PRELOAD=$RUNTIME processes works 2>&1)" "done"
	done
}

@test "a collector that the runtime starts is invisible to the program" {
	cat >fake <<-'END'
		#!/bin/sh
		echo "$1 ${LD_PRELOAD-unset} $(readlink /proc/$$/fd/2)" >started
	END
	chmod +x fake
	HPCPROF_SPAWN=$PWD/fake HPCPROF_COLLECTOR=nobody-$$ LD_PRELOAD=$RUNTIME run -0 processes childless
	same "$(cat started)" "collect unset /dev/null"
}

@test "where no collector listens, the runtime starts one that writes into the run" {
	# shellcheck disable=SC2016 # for the inner shell
	profile sh -c 'HPCPROF_COLLECTOR=$HPCPROF_COLLECTOR-far processes childless; :'
	await grep -qP '^process\t.*\tprocesses\t0\tfinished' -r hpcprof.data
	between "$(cell work total_s)" 0.17 0.23
}

@test "a runtime of another release is refused" {
	cp -r "$BUILD/bin" "$BUILD/lib" .
	release=$(hpcprof --version | grep -oE '[0-9]+\.[0-9]+\.[0-9]+')
	LC_ALL=C sed -i "s/hpcprof runtime $release/hpcprof runtime ${release//[0-9]/9}/" \
		lib/hpcprof/libhpcprof.so
	run -125 bin/hpcprof run touch ran
	contains "$output" "is of release ${release//[0-9]/9}"
	[ ! -e ran ]
}
