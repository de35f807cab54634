#!/usr/bin/env bats
# Collections: listing their runs, labels, and hpcprof clean.
load helpers
load launch

@test "the list shows label, command, ranks and state, oldest first, and a label is an input" {
	hpcprof run -q --name first true
	run -2 hpcprof stat -q sh -c 'exit 2'
	same "$(column label,command,ranks,state,tool --list)" $'first\ttrue\t1\tfinished\trun \tsh -c \'exit 2\'\t1\tfailed\tstat'
	contains "$(column date --list)" "$(date +%Y-)"
	same "$(cell command value --view summary first)" true
	same "$(cell tool value --view summary)" stat
}

@test "clean spares labelled runs without --all, and the newest with --keep" {
	hpcprof record -q --name kept true
	for word in a b c; do
		hpcprof record -q echo $word
	done
	run -0 hpcprof clean -n
	same "$(grep -c 'would delete' <<<"$output")" 3
	same "$(column run --list | wc -w)" 4
	hpcprof clean --keep 1
	same "$(column command --list)" "true echo c"
	hpcprof clean --all
	[ ! -e hpcprof.data ]
	run -0 hpcprof clean
	run -2 hpcprof clean absent
}

@test "clean spares a live job, and takes it once it has been killed (F8)" {
	compile gcc launch/count_signals.c
	setsid hpcprof run -q ./count_signals 3>&- &
	eventually test -s ready
	run -0 hpcprof clean --all
	contains "$output" "still running"
	same "$(column state --list)" running
	kill -KILL -- -$!
	wait $! || true
	same "$(column state --list)" killed
	hpcprof clean
	[ ! -e hpcprof.data ]
}

@test "a job on another host is live until its lease is old (F8)" {
	hpcprof run -q --job far true
	mkdir hpcprof.data/job-far/.live
	printf 'another-boot:1\t4242\t99\n' >hpcprof.data/job-far/.live/0
	contains "$(hpcprof clean)" "still running"
	touch -d '10 minutes ago' hpcprof.data/job-far/.live/0
	contains "$(hpcprof clean)" deleted
	[ ! -e hpcprof.data ]
}

@test "clean spares other files, and follows no link (F8)" {
	hpcprof run -q -o outside --job 1 true
	hpcprof run -q --job 1 true
	cp -r outside before
	echo mine | tee hpcprof.data/{notes,job-1/notes,job-1/cpu.prof} >/dev/null
	hpcprof merge -o hpcprof.data/job-1/all.prof outside
	mkdir hpcprof.data/scripts
	echo 'hpcprof run ./app' >hpcprof.data/scripts/run
	ln -s ../outside/job-1 hpcprof.data/link
	ln -s ../../outside/job-1 hpcprof.data/job-1/.live
	ln -s ../../outside/job-1 hpcprof.data/job-1/binaries
	hpcprof clean --all
	diff -r before outside
	same "$(cd hpcprof.data && find . -type f | sort | paste -sd' ')" "./job-1/all.prof ./job-1/cpu.prof ./job-1/notes ./notes ./scripts/run"
}

@test "a run whose label cannot be read is spared, and CRLF does not hide a label" {
	hpcprof run -q --job 1 --name dear true
	hpcprof run -q --job 2 --name dear true
	sed -i 's/$/\r/' hpcprof.data/job-1/run
	sed -i '1s/run 1/run 9/' hpcprof.data/job-2/run
	same "$(hpcprof clean | grep -c ^kept)" 2
}

@test "spaces at the ends of lines do not hide a label, nor does one in the label" {
	hpcprof run -q --job 1 --name dear true
	hpcprof run -q --job 2 --name 'spaced ' true
	sed -i 's/$/  /' hpcprof.data/job-1/run
	same "$(cell label value --view summary dear)" dear
	same "$(cell label value --view summary 'spaced ')" 'spaced '
}

@test "HPCToolkit's measurements are recognised, and left alone" {
	mkdir measurements
	touch measurements/app-000000-000-a8c00270-1234-0.hpcrun
	for command in clean report "report --list"; do
		# shellcheck disable=SC2086
		run -2 hpcprof $command measurements
		contains "$output" HPCToolkit
	done
}

@test "a label is an input even if a program, or a folder without profiles, has its name" {
	cp /bin/true app
	mkdir build
	for label in app build; do
		hpcprof stat -q --name $label ./app
		same "$(cell label value --view summary $label)" $label
	done
}

@test "clean deletes nothing by label, but says which folder has it" {
	hpcprof stat -q --name base true
	run -2 hpcprof clean base
	contains "$output" "'hpcprof clean --all $(echo hpcprof.data/*)'"
}
