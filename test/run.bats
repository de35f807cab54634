#!/usr/bin/env bats
# The wrappers around one program: what it keeps, what is preloaded, and where the run goes.
# shellcheck disable=SC2016,SC2154
load helpers
load launch

@test "the program keeps its input, output and exit status" {
	for tool in run record stat; do
		run -3 --separate-stderr hpcprof $tool -q sh -c 'cat; echo "$1" >&2; exit 3' - '-a  b' <<<"in"
		same "$output/$stderr" "in/-a  b"
		same "$(column state --view ranks | cut -d' ' -f1)" failed
	done
}

@test "the summary goes to stderr, and -q leaves it out" {
	run -0 --separate-stderr hpcprof run echo out
	same "$output" out
	contains "$stderr" "hpcprof report"
	HPCPROF_OPTIONS="-q --limit 1M" run -0 hpcprof run true
	same "$output" ""
}

@test "the wrapper dies by the program's signal" {
	ulimit -c 0
	for signal in 9 11 15; do
		for place in X=1 PMI_RANK=0; do
			same "$(env $place perl -e 'system @ARGV; print $? & 127' hpcprof run -q sh -c "kill -$signal \$\$")" $signal
		done
	done
}

@test "the program inherits the same descriptors, limits, mask and ignored signals" {
	show='ls /proc/$$/fd; ulimit -n; exec grep "^Sig[BI]" /proc/self/status'
	for wrapper in "" "hpcprof run -q" "hpcprof stat -q -e page-faults" "PMI_RANK=0 hpcprof run -q"; do
		# shellcheck disable=SC2086
		(ulimit -Sn 200 && env --ignore-signal=HUP,PIPE --block-signal=USR1 $wrapper bash -c "$show" <&- >"seen${#wrapper}")
		# glibc lets no program see or set signals 32 and 33, and samples arrive on the first.
		sed -i -E 's/^(SigIgn:.{8}).[08]/\1--/' "seen${#wrapper}"
	done
	for file in seen*; do
		diff seen0 "$file"
	done
}

@test "the status is kept where SIGCHLD is ignored" {
	run -4 env --ignore-signal=CHLD hpcprof run -q perl -e 'exit 4'
}

@test "a signal reaches the program once, whether sent to the wrapper or to its group" {
	compile gcc launch/count_signals.c
	for target in "" -; do
		rm -f ready
		setsid hpcprof run -q ./count_signals >count 3>&- &
		eventually test -s ready
		kill -s RTMIN+1 -- "$target$!"
		sleep 0.2
		kill -TERM $!
		wait $!
		same "$(<count)" 1
	done
}

@test "a signal to the wrapper and then to its group, as timeout sends it, arrives once" {
	compile gcc launch/count_signals.c
	setsid hpcprof run -q ./count_signals >count 3>&- &
	eventually test -s ready
	eventually pgrep -P $! signal-witness >witness
	# This holds the wrapper between the two.
	kill -STOP "$(<witness)"
	kill -TERM $!
	eventually grep -q '^ShdPnd:.*0000$' /proc/$!/status
	kill -TERM -- -$!
	kill -CONT "$(<witness)"
	wait $!
	same "$(<count)" 0
}

@test "stopping and continuing the wrapper stops and continues the program" {
	compile gcc launch/count_signals.c
	is_in_state() { [[ $(ps -o state= -p "$1") == "$2" ]]; }
	set -m
	hpcprof run -q ./count_signals >count 3>&- &
	set +m
	eventually test -s ready
	kill -TSTP $!
	eventually is_in_state $! T
	eventually is_in_state "$(<ready)" T
	kill -CONT $!
	eventually is_in_state "$(<ready)" S
	kill -TERM $!
	eventually test -s count
}

@test "on a terminal the program reads the keys, and Ctrl-C ends it with a profile" {
	need python3
	run -0 timeout 60 python3 - <<-'END'
		import os, pty
		pid, terminal = pty.fork()
		if not pid:
		    os.execvp("hpcprof", ["hpcprof", "run", "-q", "sed", "s/a/b/"])
		os.write(terminal, b"a\n")
		while b"b" not in os.read(terminal, 100):
		    pass
		os.write(terminal, b"\3")
		print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
	END
	same "$output/$(column state --view ranks)" -2/killed
}

@test "a closed pipe ends the program and not the wrapper" {
	hpcprof run -q yes | head -1
	same "$(column state --list)" killed
	hpcprof run true 2>&1 | true
	same "${PIPESTATUS[0]}" 0
}

@test "a missing or unexecutable program gets 127 or 126, and leaves no run" {
	touch plain
	printf '#!/no/such/shell\n' >orphan
	chmod +x orphan
	run -127 hpcprof run no-such-program
	contains "$output" "no-such-program: command not found"
	run -126 hpcprof run ./plain
	run -126 hpcprof run /
	run -127 hpcprof run ./orphan
	contains "$output" interpreter
	same "$(find . -name run)" ""
}

@test "a quoted command and a leading assignment are explained" {
	run -127 hpcprof run "true -x"
	contains "$output" "leave out the quotes"
	run -127 hpcprof run FOO=1 true
	contains "$output" "put it in front of hpcprof"
}

@test "a launcher that starts no rank leaves no run, and hpcprof says so" {
	need mpirun.openmpi
	run ! hpcprof run mpirun.openmpi -np 1 ./missing
	contains "$output" "hpcprof: nothing was measured"
	same "$(ls hpcprof.data)" ""
}

@test "bad options and an unwritable folder get 125 before the program starts" {
	touch file
	for options in "-o file/sub" "-o /proc/none" "--rate 0" "-e cycle" "--event nope" "--announce (" \
		"--select absent" "--ranks x" "--control pipe" "--control fd:77" "--control fifo:file" --bogus; do
		# shellcheck disable=SC2086
		run -125 hpcprof record $options touch started
		same "${#lines[@]}" 1
	done
	run -125 hpcprof run
	[ ! -e started ]
}

@test "nothing is written through another user's link, or into a link in place of a run" {
	mkdir -p target runs
	ln -s ../target runs/job-1
	run -125 hpcprof run -o runs --job 1 true
	contains "$output" "in the way"
	if [ "$(id -u)" = 0 ]; then
		ln -s target hpcprof.data
		chown -h 65534 hpcprof.data
		run -125 hpcprof run true
		contains "$output" "another user's link"
	fi
	same "$(ls -A target)" ""
	ln -s target own
	hpcprof run -q -o own true
}

@test "files land in the folder meant at launch, wherever the program goes (F6)" {
	mkdir elsewhere
	hpcprof run -q -o deep/out sh -c 'cd elsewhere && /bin/true && /bin/true; exit 0'
	same "$(ls -A elsewhere)" ""
	same "$(column program --view ranks deep/out)" "$(basename "$(realpath /bin/sh)") true true"
}

@test "several processes get a file each, and --job ties their wrappers together (F7)" {
	pids=()
	for _ in 1 2 3 4; do
		hpcprof run -q --job "a/b c" sleep 0.2 3>&- &
		pids+=($!)
	done
	wait "${pids[@]}"
	hpcprof run -q --job a_b_c true
	same "$(find hpcprof.data -name run | wc -l)" 2
	same "$(column pid --view ranks "a/b c" | wc -w)" 4
}

@test "a run records its command, host, processor, date and options, and no secret" {
	API_TOKEN=hunter2 hpcprof run -q --name $'a\tb' --rate 500 --clock wall echo 'x y' >/dev/null
	same "$(cell command value --view summary)" "echo 'x y'"
	same "$(cell options value --view summary)" "--rate=500 --clock=wall"
	same "$(cell label value --view summary)" 'a\tb'
	same "$(cell host value --view summary)" "$(uname -n)"
	[ -n "$(cell cpu value --view summary)" ] && [ -n "$(cell date value --view summary)" ]
	run -1 grep -r hunter2 hpcprof.data
}

@test "repeats are one run, and stop at a failure" {
	hpcprof run -q -r 3 --warmup 2 sh -c 'echo >>count'
	same "$(wc -l <count)/$(column repeats --list)" 5/3
	run -1 hpcprof run -q -r 9 sh -c 'echo >>count; [ "$(wc -l <count)" -lt 7 ]'
	contains "$output" "stopped after repeat 2 of 9"
}

preloads() {
	"$@" sh -c 'IFS=:; for library in $LD_PRELOAD; do echo "${library##*/}"; done' | paste -sd' '
}

@test "the user's preloads stay, behind the MPI library (M12)" {
	export LD_PRELOAD=libm.so.6
	same "$(preloads hpcprof run -q --mpi)" "libhpcprof-mpi.so libhpcprof.so libhpcprof-launch.so libm.so.6"
	same "$(preloads env PMI_RANK=0 hpcprof run -q)" "libhpcprof-mpi.so libhpcprof.so libm.so.6"
	same "$(preloads hpcprof run -q hpcprof stat -q)" libm.so.6
}

@test "MPI's names are shown only to programs that may need them (M21)" {
	lacks "$(preloads hpcprof run -q)" mpi
	echo 'int MPI_Init() __attribute__((weak)); int main(void) { return MPI_Init != 0; }' | gcc -xc -o weak -
	hpcprof run -q ./weak
	PMI_RANK=0 PMI_SIZE=1 hpcprof run -q ./weak
}

@test "a program is known to use MPI through its libraries, and behind a prefix" {
	compile mpicc.mpich launch/ranks.c -shared -fPIC -Dmain=library_main
	mv ranks libsolver.so
	echo 'int library_main(); int main(int n, char **v) { return library_main(n, v); }' |
		gcc -xc -o thin - -L. -lsolver -Wl,-rpath,"$PWD"
	hpcprof run -q env A=b ./thin
	same "$(cell MPI_Barrier calls --view mpi)" 10
}

@test "a static program runs, and hpcprof says why it has no profile (S14)" {
	echo 'int main(void) { return 5; }' | gcc -xc -static -o still -
	for quiet in -q --; do
		run -5 hpcprof run $quiet ./still
		same "$(grep -c 'still is statically linked' <<<"$output")" 1
	done
	same "$(column state --view ranks)" failed
}

@test "a setuid program runs, and hpcprof says why it has no profile (S14)" {
	[ "$(id -u)" = 0 ] || skip "only root can give a file away"
	cp "$(type -P id)" other
	chown 65534 other
	chmod u+s other
	run -0 --separate-stderr hpcprof run ./other -u
	same "$output" "$(./other -u)"
	contains "$stderr" "other is setuid"
}

@test "a program built with AddressSanitizer runs and is profiled, as a rank too (S17)" {
	echo 'int main(void) { for (volatile long i = 0; i < 100000000; i++); }' | gcc -xc -g -fsanitize=address -o checked -
	for launcher in "" "PMI_RANK=0"; do
		hpcprof run -q sh -c "$launcher ./checked"
		between "$(cell main self_pct)" 30 100
	done
}

@test "an installation works from a path with a space or a colon" {
	build_ranks
	for place in "my tools" "a:b"; do
		mkdir -p "$place/lib"
		cp -r "$BUILD/bin" "$place"
		cp -r "$BUILD/lib/hpcprof" "$place/lib"
		rm -rf hpcprof.data
		run -0 "$place/bin/hpcprof" run -q mpirun.openmpi -np 2 "$OPENMPI_RANKS"
		same "$output" "2 ranks"
		is_whole_job 2
	done
}

@test "a runtime that is missing or of another release is refused before the program starts" {
	mkdir -p copy/lib
	cp -r "$BUILD/bin" copy
	run -125 copy/bin/hpcprof run touch started
	contains "$output" "lacks $PWD/copy/lib/hpcprof/libhpcprof.so"
	cp -r "$BUILD/lib/hpcprof" copy/lib
	release=$(hpcprof --version | cut -d' ' -f2)
	LC_ALL=C sed -i "s/${release//./\\.}/9${release:1}/" copy/lib/hpcprof/libhpcprof.so
	run -125 copy/bin/hpcprof run touch started
	contains "$output" "release 9${release:1}"
	[ ! -e started ]
}

@test "a process that outlives the wrapper holds nothing up, and a late one is still measured" {
	mkfifo go
	run -0 hpcprof run -q sh -c '(read -r _ <go; exec /bin/echo late) >late 2>&1 3>&- &'
	echo >go
	has_both() { [[ $(column program --view ranks) == *echo* && $(column state --list) == finished ]]; }
	eventually has_both
	same "$(<late)" late
}
