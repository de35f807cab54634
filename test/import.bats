#!/usr/bin/env bats
# Other tools' files.
load helpers

DATA=$SHARED/data

# table COLUMNS [REPORT OPTION...]: those columns, split by |, in sorted lines.
table() {
	local columns=$1
	shift
	hpcprof report --format tsv --no-header --columns "$columns" "$@" 2>/dev/null | tr '\t' '|' | LC_ALL=C sort
}

# agrees EXPECTED ACTUAL: both have a name and then numbers on each line. Lines of one name add up.
agrees() {
	awk -F'\t' -v tolerance="${TOLERANCE:-2e-9}" '
		{ names[$1]; for (i = 2; i <= NF; i++) sums[$1, i] += FILENAME == ARGV[1] ? $i : -$i; width = NF }
		FILENAME == ARGV[1] { expected++ }
		END {
			for (name in names)
				for (i = 2; i <= width; i++)
					if (sums[name, i] > tolerance || sums[name, i] < -tolerance) {
						printf "%s: column %d is off by %.9f\n", name, i, sums[name, i]
						failed = 1
					}
			exit failed || !expected
		}' "$1" "$2"
}

tsv() {
	hpcprof report --format tsv --no-header --columns "$@" 2>/dev/null
}

legion_logs() {
	need python3
	python3 "$PROGRAMS/import/legion_log.py" "$1" 0 >prof_0
	python3 "$PROGRAMS/import/legion_log.py" "$1" 1 | gzip >prof_1.gz
}

@test "TAU's call paths, parameters, call sites and samples are not counted twice" {
	same "$(table name,self_s,total_s,calls,mark --rank 0 "$FIXTURES/tau")" \
		'.TAU application|0.0001|0.01|1|
MPI_Send|0.002|0.002|3|
add|0.0010005|0.0010005|100001|throttled
int main(int, char **)|0.0009|0.0099|1|
solve "fast"|0.0059995|0.007|4|'
	same "$(table name,line,self_s --view lines --source samples --filter kernel "$FIXTURES/tau")" \
		'kernel|14|0.004
kernel|15|0.002'
}

@test "TAU's paths of depth two are joined into a tree" {
	same "$(tsv name,depth --view tree --rank 0 "$FIXTURES/tau" | tr '\t\n' '  ')" \
		'.TAU application 0 int main(int, char **) 1 solve "fast" 2 add 3 MPI_Send 2 '
}

@test "a TAU profile without call paths has exact totals, and its tree says what it lacks" {
	same "$(cell 'int main(int, char **)' total_s --rank 1 "$FIXTURES/tau")" 0.0091
	contains "$(hpcprof report --view tree --rank 1 "$FIXTURES/tau")" "lack some call paths"
	lacks "$(hpcprof report --view tree --rank 0 "$FIXTURES/tau")" "lack some call paths"
}

@test "TAU's MPI timers, user events, message sizes and metadata fill their views" {
	same "$(table name,calls,total_s,bytes_sent --view mpi "$FIXTURES/tau")" 'MPI_Recv|3|0.008|
MPI_Send|3|0.002|'
	same "$(table name,count,total,min,max --view events "$FIXTURES/tau")" 'Message size sent to node 1|3|24|4|16'
	same "$(table from,to,messages,bytes --view matrix "$FIXTURES/tau")" '0|1|3|24'
	same "$(cell command value --view summary "$FIXTURES/tau")" './app <in && true'
}

@test "TAU's metrics are kept apart, with time first" {
	mkdir -p run/MULTI__{PAPI_FP_OPS,TIME}
	cp "$FIXTURES/tau/profile.0.0.0" run/MULTI__TIME
	sed '1s/TIME/PAPI_FP_OPS/' "$FIXTURES/tau/profile.0.0.0" >run/MULTI__PAPI_FP_OPS/profile.0.0.0
	echo '{}' >run/MULTI__TIME/profile.0.0.0.json
	same "$(cell MPI_Send self_s run)" 0.002
	same "$(cell MPI_Send self_papi_fp_ops --metric PAPI_FP_OPS run)" 2000
	same "$(cell MPI_Send calls --view mpi run)" 3
	same "$(cell 'Message size sent to node 1' count --view events run)" 3
}

# shellcheck disable=SC2094 # $expected is only read
@test "TAU's published profiles give the independently computed sums" {
	need_shared
	local expected metric kind
	for expected in "$DATA"/tau/*.expected.tsv; do
		while read -r metric kind; do
			awk -F'\t' -v OFS='\t' -v metric="$metric" -v kind="$kind" '$1 == metric && $2 == kind {
				name = $8
				sub(/^\[SAMPLE\] /, "", name); sub(/( C)? \[\{.*/, "", name)
				if (name ~ /^MPI_/) sub(/\(\)$/, "", name)
				printf "%s\t%.6f\t%d\t%.6f\n", name, $6 / 1e6, $4, kind == "timer" ? $7 / 1e6 : 0
			}' "$expected" >expected
			if [ "$kind" = timer ]; then
				tsv name,self_s,calls,total_s --source calls --metric "$metric" "${expected%.expected.tsv}"
			else
				tsv name,self_s,samples --source samples "${expected%.expected.tsv}" | sed 's/$/\t0/'
			fi >actual
			TOLERANCE=1e-7 agrees expected actual
		done < <(tail -n +2 "$expected" | cut -f 1,2 | sort -u)
	done
}

@test "perf's frames are named as in a flame graph, without breaking templates and operators" {
	same "$(hpcprof export --format folded -o - "$FIXTURES/perf/stacks.txt" 2>/dev/null | LC_ALL=C sort)" 'dd 1000000
dd;[unknown];[libc.so.6] 1000000
flow_worker_7;main;(anonymous namespace)::step;Grid<void (int)>::operator() 2000000'
	same "$(cell main module "$FIXTURES/perf/stacks.txt")" flow
}

@test "perf's events are never added together, and its threads are kept apart" {
	same "$(cell dd total_s "$FIXTURES/perf/stacks.txt")" 0.002
	same "$(cell memset self_page_faults --metric page-faults "$FIXTURES/perf/stacks.txt")" 37
	same "$(cell dd total_s --thread 0 "$FIXTURES/perf/stacks.txt")" ""
	same "$(cell parse self_cycles "$FIXTURES/perf/no-stacks.txt")" 400000
}

@test "perf's published samples fold as stackcollapse-perf.pl folds them" {
	need_shared
	local file
	for file in "$DATA"/perf/*.folded; do
		hpcprof export --format folded -o - "${file%.folded}.txt" 2>/dev/null | sed -E 's/ ([0-9]+)$/\t\1/' >actual
		sed -E 's/ ([0-9]+)$/\t\1/' "$file" >expected
		agrees expected actual
		sed -E 's/_\[[kj]\]//g; s/ ([0-9]+)$/\t\1/' "${file%.folded}-collapsed-all.txt" >published
		[ -n "$(tail -n 1 "${file%.folded}.txt")" ] || agrees published actual
	done
}

@test "what the installed perf prints is read, with and without call stacks" {
	need perf
	local stacks
	for stacks in -g ""; do
		perf record -q -e cpu-clock $stacks -o perf.data -- awk 'BEGIN { for (i = 0; i < 3e6; i++) s += i }' ||
			skip "perf may not sample here"
		perf script -i perf.data >script.txt
		same "$(tsv samples script.txt | awk '{ sum += $1 } END { print sum }')" "$(grep -c 'cpu-clock' script.txt)"
	done
	run -2 hpcprof report perf.data
	contains "$output" "perf script"
}

@test "folded stacks add up, count recursion once and go beyond 32 bits" {
	same "$(table name,self_count,total_count "$FIXTURES/folded/stacks.folded")" 'dot product|38|38
main|0|5000000050
read input|5000000000|5000000000
solve|12|50'
}

@test "folded stacks may have fractions, or two counts" {
	printf 'a;b 2\na;c 0.25\n' >fractions
	same "$(cell a total_thousandths fractions)" 2250
	printf 'a;b 10 30\na;c 5 0\n' >both
	same "$(cell a total_count both)" 30
	same "$(cell a total_count --metric before both)" 15
}

@test "published folded stacks come back unchanged" {
	need_shared
	local file
	for file in "$DATA"/folded/*.folded; do
		hpcprof export --format folded -o - "$file" 2>/dev/null | sed -E 's/ ([0-9]+)$/\t\1/' >actual
		sed -E '/^(#|$)/d; s/ ([0-9]+)$/\t\1/' "$file" >expected
		agrees expected actual
	done
}

@test "files without ranks are different jobs, unless their names give ranks" {
	echo 'a;b 1' | tee one.folded >perf.rank0.folded
	echo 'a;b 5' | tee two.folded >perf.rank1.folded
	run -2 hpcprof report one.folded two.folded
	contains "$output" "different jobs"
	same "$(table name,self_count,slowest_rank --filter b perf.rank*)" 'b|6|1'
}

@test "MADNESS's tasks are weighted by their threads, and nested ones leave their own time" {
	same "$(table name,calls,total_s,latency_s,self_s "$FIXTURES"/madness/trace_*)" \
		'UNKNOWN|1|0.1|0.5|0.1
inner|2|1|0.2|1
outer(int, double)|1|1|0.1|0.75
wide|1|1|0.5|1'
	same "$(table time_s,rank,thread,duration_s --view calls --filter inner "$FIXTURES/madness")" \
		'0.4|0|1|0.25
0.4|1|1|0.75'
}

@test "the order of MADNESS's lines does not change its tasks or their timeline" {
	mkdir ordered shuffled
	"$BUILD/test/generate_foreign" madness 2000 >ordered/trace_0x8
	printf '6\t0x1\t%s\t1\t8.000000\t9.000000\t%s\n' inner 9.250000 outer 10.000000 >>ordered/trace_0x8
	sort -k7 ordered/trace_0x8 >shuffled/trace_0x8
	same "$(cell outer self_s ordered)" 0.75
	for view in tasks calls; do
		diff <(hpcprof report --format tsv --view $view ordered) <(hpcprof report --format tsv --view $view shuffled)
	done
}

@test "a folded frame that begins like an earlier one is a frame of its own" {
	printf '%s\n' 'a;bc;d 1' 'x 1' 'a;b;d 2' 'x 1' 'a;bcd 4' 'x 1' 'a;bc 8' 'x 1' 'a;bc;d 16' >stacks.folded
	same "$(hpcprof export --format folded stacks.folded | LC_ALL=C sort | paste -sd/)" \
		'a;b;d 2/a;bc 8/a;bc;d 17/a;bcd 4/x 4'
}

@test "numbers read alike from either end of a line, and as the C library reads them" {
	"$BUILD/test/import_numbers"
}

@test "MADNESS's traces give the figures of taskprofile.pl" {
	need_shared
	local traces=$DATA/madness/constructed/world_profile
	awk -v OFS='\t' '/^file =/ { exit } NR > 6 && NF { if (NR % 2) name = $0; else print name, $1, $2, $3, $5, $4 }' \
		"$traces.taskprofile.txt" >expected
	tsv name,calls,total_s,mean_s,latency_s,pct "$traces"_* | awk -F'\t' -v OFS='\t' '{ $6 = int($6) } 1' >actual
	TOLERANCE=6e-8 agrees expected actual
	contains "$(hpcprof report "$traces"_*)" "wall time 0.092052 s, total task time 0.442246 s"
}

@test "the empty trace of a MADNESS rank that crashed is reported" {
	cp "$FIXTURES/madness/trace_0x3" .
	: >trace_1x3
	contains "$(hpcprof report trace_*)" "rank 1 was killed"
	run -2 hpcprof report trace_1x3
	contains "$output" "empty"
}

@test "Legion's logs of three releases give the same tasks, named by another node's log" {
	local release
	for release in old new next; do
		legion_logs $release
		same "$(table name,calls,total_s,self_s prof_*)" 'Copy from system to framebuffer|1|0.001|0.001
GPU Kernel for saxpy|1|0.00275|0.00275
Mapper Call map_task|1|0.00025|0.00025
Meta-Task Trigger Mapping|1|0.001|0.00075
leaf|2|0.0055|0.0035
saxpy|1|0.0005|0.0005
top|1|0.01|0.006'
		same "$(table name,calls --rank 1 prof_*)" 'leaf|1'
		same "$(table name,busy_s,waits,wait_s,bytes --view processors --rank 0 --filter 'CPU|to' prof_*)" \
			'CPU 1|0.008|2|0.006|
system 0 to framebuffer 1|0.001|0|0|4096'
		same "$(table name,peak_bytes,peak_at_s,mean_bytes,instances --view memories prof_*)" \
			'system 0|4000|0.003|3000|3'
	done
}

@test "Legion's processors and memories keep to --from and --to, which a merged file refuses" {
	local window=(--from 0.005 --to 0.009) view
	legion_logs new
	same "$(table name,busy_s,application_s,waits,wait_s,bytes --view processors --rank 0 --filter 'CPU|to' "${window[@]}" prof_*)" \
		'CPU 1|0.003|0.0035|1|0.004|
system 0 to framebuffer 1|0.001|0|0|0|4096'
	same "$(table name,busy_pct,runtime_s,mapper_s --view processors --rank 0 --filter '(?i)util' --from 0.0024 --to 0.0034 prof_* | cut -d '|' -f 2-)" \
		'60|0.0005|0.0001'
	same "$(table busy_s,bytes --view processors --filter ' to ' --from 0.0085 prof_*)" '0.0005|'
	same "$(table peak_bytes,peak_at_s,mean_bytes,instances --view memories "${window[@]}" prof_*)" '4000|0.005|3625|1'
	same "$(table peak_bytes,peak_at_s,mean_bytes,instances --view memories --from 0.006 prof_*)" '3500|0.006|3500|1'
	hpcprof merge -o merged.prof prof_*
	for view in processors memories; do
		run -2 hpcprof report --view $view "${window[@]}" merged.prof
		contains "$output" "name Legion's own logs"
	done
}

@test "Legion's waits are on the timeline, and a missing node is noted" {
	same "$(table time_s,duration_s --view calls --filter waiting "$FIXTURES/legion")" '0.003|0.004
0.006|0.002'
	contains "$(hpcprof report "$FIXTURES/legion/prof_0")" "rank 1 is missing"
}

@test "a published Legion log gives the independently computed statistics" {
	need_shared
	local log=$DATA/legion/flexflow
	awk -F'\t' 'BEGIN { split("task::gpu_kernel:GPU Kernel for :meta:Meta-Task :mapper_call:Mapper Call :runtime_call:Runtime Call ", p, ":")
			for (i = 1; i < 10; i += 2) prefix[p[i]] = p[i + 1] }
		NR > 1 { printf "%s%s\t%d\t%.9f\t%.9f\t%.9f\n", prefix[$1], $10, $4, $5 / 1e9, $9 / 1e9, $7 / 1e9 }' \
		"$log/expected.tsv" >expected
	tsv name,calls,total_s,max_s,self_s --exclude ^Copy "$log/prof_0.gz" |
		awk -F'\t' -v OFS='\t' '/^(Meta-Task|Mapper Call|Runtime Call) / { $5 = 0 } { sub(/ \[.*/, "", $1) } 1' >actual
	agrees expected actual
	same "$(cell 'Copy from zero-copy to framebuffer' calls "$log/prof_0.gz")" 285
	same "$(tsv bytes --view processors --filter ' to ' "$log/prof_0.gz")" 4090933248
}

@test "a cut Legion log reads up to the cut, and one in text says what to do" {
	"$BUILD/test/generate_foreign" legion 2000 >whole
	head -c 200001 whole >cut.log
	gzip <whole | head -c 30000 >cut.gz
	local file
	for file in cut.log cut.gz; do
		contains "$(hpcprof report $file)" "cut short"
		between "$(tsv calls --filter ^stage $file | awk '{ sum += $1 } END { print sum }')" 300 1900
	done
	echo '[0 - 7f00] {2}{legion_prof}: Prof Proc Desc 1d00000000000000 3' >text.log
	run -2 hpcprof report text.log
	contains "$output" "-lg:serializer ascii"
}

@test "on generated files, each importer agrees with a script" {
	need perl
	local format columns
	while read -r format columns; do
		"$BUILD/test/generate_foreign" "$format" 400 7 >input
		perl "$ROOT/test/bench/scripts/$format.pl" input | grep -v ' => ' >expected
		tsv "$columns" --exclude '^(flow|Runtime Call .*)$' input >actual
		agrees expected actual
	done <<-END
		folded name,self_count,total_count
		perf name,self_s,total_s
		tau name,self_s,total_s,calls
		madness name,calls,total_s,latency_s,self_s
		legion name,calls,total_s,self_s
	END
}

@test "text with CRLF or a byte order mark, in gzip or on stdin, reads as the plain file does (R8)" {
	local file plain
	for file in tau/profile.0.0.0 perf/stacks.txt perf/no-stacks.txt folded/stacks.folded madness/trace_0x3; do
		plain=$(hpcprof report --format tsv "$FIXTURES/$file" 2>&1)
		mkdir -p "${file%/*}"
		{ printf '\xef\xbb\xbf' && sed 's/$/\r/' "$FIXTURES/$file"; } >"$file"
		same "$(hpcprof report --format tsv "$file" 2>&1)" "$plain"
		hpcprof merge -o crlf.prof "$file"
		hpcprof merge -o - "$FIXTURES/$file" | cmp - crlf.prof
		gzip "$file"
		same "$(hpcprof report --format tsv "$file.gz" 2>&1)" "$plain"
		same "$(hpcprof report --format tsv - <"$file.gz" 2>&1)" "$plain"
	done
}

@test "a damaged line is named with its file, number and cause" {
	local file edit message
	while IFS='|' read -r file edit message; do
		sed "$edit" "$FIXTURES/$file" >bad
		run -2 hpcprof report bad
		contains "$output" "$message"
	done <<-'END'
		tau/profile.0.0.0|4s/ 900 / 9x0 /|bad:4: expected a number below 2^61, got '9x0'
		tau/profile.0.0.0|1s/15/14/|bad:17: expected a count of aggregates
		madness/trace_0x3|2s/0.650000/0,65/|bad:2: expected a time in seconds, got '0,65'
		madness/trace_0x3|2s/0.650000/0.1/|bad:2: the task stops before it starts
		folded/stacks.folded|5s/12/-3/|bad:5: expected a count after the stack, got '-3'
		folded/stacks.folded|3,5s/[0-9]*$/2000000000000000000/|bad:4: the values add up to more than 2^61
		perf/no-stacks.txt|:a;N;$!ba;s/\n/\r/g|bad: its lines end in CR alone
		perf/stacks.txt|10s/.*/what is this/|bad:10: expected a sample or a frame
	END
}

@test "two jobs' files are refused together, and diff compares them" {
	cp -r "$FIXTURES/tau" a
	cp -r "$FIXTURES/tau" b
	same "$(cell MPI_Recv calls a b)" 3
	sed -i 's/8000 8000/9000 9000/' b/profile.1.0.0
	run -2 hpcprof report a b
	contains "$output" "different jobs"
	run -2 hpcprof report a/profile.0.0.0 b/profile.1.0.0
	same "$(hpcprof diff --format tsv --no-header --filter MPI_Recv a b 2>/dev/null | cut -f 4)" 0.001
}

@test "folded frames of any length that differ in one letter stay apart" {
	awk 'BEGIN {
		for (n = 1; n <= 40; n++)
			for (i = 0; i < n; i++) {
				name = sprintf("%*s", n, ""); gsub(/ /, "a", name)
				print "p" n ";" name " 1"; print "other 1"
				print "p" n ";" substr(name, 1, i) "b" substr(name, i + 2) " 1"
			}
	}' >near.folded
	same "$(hpcprof report --format tsv --no-header --columns self_count --filter '^a*ba*$' near.folded | uniq -c | xargs)" "820 1"
}
