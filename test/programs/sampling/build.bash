# Builds the sampler's test programs once for a test file, and reads their profiles.

# build_programs SOURCE...: into a folder that is then on PATH.
build_programs() {
	local source compiler
	cd "$BATS_FILE_TMPDIR" || return
	for source; do
		compiler=cc
		[[ $source != *.cpp ]] || compiler=c++
		compile "$compiler" "sampling/$source" -D_GNU_SOURCE -pthread -ldl -Wl,-z,now
	done
	export PATH=$PWD:$PATH
}

build_plugins() {
	cc -O2 -g -shared -fPIC -DNAME=first_work -o first.so "$PROGRAMS/sampling/plugin.c"
	cc -O2 -g -shared -fPIC -DNAME=other_work -o other.so "$PROGRAMS/sampling/plugin.c"
}

# profile [OPTION...] COMMAND...: it must print just "done", and hpcprof nothing.
profile() {
	same "$(timeout 120 hpcprof run -q "$@" 2>&1; echo "status $?")" $'done\nstatus 0'
}

# records KIND FIELD: that field (the kind is the first) of each such line of the run's profiles.
records() {
	awk -F'\t' -v kind="$1" -v field="$2" '$1 == kind { print $field }' hpcprof.data/*/*.prof
}

# figure NAME FILE
figure() {
	awk -F'\t' -v name="$1" '$1 == "figure" && $2 == name { print $3 }' "$2"
}

# profile_of PROGRAM: the files of the processes that ran it.
profile_of() {
	grep -lP "^process\t.*\t$1\t" hpcprof.data/*/*.prof
}

sum() {
	awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}

# Skips the test where a process may not open a perf event on itself.
need_perf_events() {
	[ "$(id -u)" = 0 ] || [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ] ||
		skip "perf events are not allowed"
}
