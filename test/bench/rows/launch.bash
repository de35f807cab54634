# What the wrappers add to a command that does nothing.
# shellcheck disable=SC2154

# start_ms NAME [LESS]: the milliseconds that each start took, less those of another way.
start_ms() {
	calc "(${median[$1]} - ${median[${2:-none}]:-0}) * 1000 / 20"
}

bench_start() {
	need perf
	local events='-e page-faults,task-clock' program
	program=$(type -P true)
	# shellcheck disable=SC2016
	printf '#!/bin/bash\nfor _ in {1..20}; do "$@" || exit; done\n' >often
	chmod +x often
	BEFORE='rm -rf hpcprof.data' measure seconds plain "./often $program" \
		stat "./often hpcprof stat $program" perf "./often perf stat $program" \
		events "./often hpcprof stat $events $program" perf_events "./often perf stat $events $program" \
		floor "./often $BUILD/bench/timed /dev/null $program" run "./often hpcprof run $program" record "./often hpcprof record $program"
	row "stat, added to a command" ms "$(start_ms stat plain)" "perf stat" "$(start_ms perf plain)" "2x,<3"
	row "stat -e, added to a command" ms "$(start_ms events plain)" "perf stat -e" "$(start_ms perf_events plain)" "2x,<3"
	row "floor: a wrapper that only starts it and waits" ms "$(start_ms floor plain)" "" "" ""
	row "run true" ms "$(start_ms run)" "perf stat" "$(start_ms perf)" "<10"
	row "record true" ms "$(start_ms record)" "perf stat" "$(start_ms perf)" "<10"
}
