#!/usr/bin/env bats
load helpers
load profiles

# series FOLDER SOLVE_MS...: a run with one repeat for each time.
series() {
	local folder=$1 repeat=0 ms
	shift
	mkdir "$folder"
	for ms; do
		profile "$folder/$repeat.prof" job="$folder" repeat=$repeat <<<"main;solve $ms"$'\nmain;read 1000'
		repeat=$((repeat + 1))
	done
}

rows() {
	hpcprof diff --format tsv --no-header "$@" 2>/dev/null | tr '\t\n' ' /'
}

@test "diff starts with the columns of the contract, and gives each row a verdict" {
	series a 4000 4040 3960 4020 3980
	series b 5200 5240 5160 5220 5180
	contains "$(hpcprof diff --format csv a b)" name,a_s,b_s,delta_s,delta_pct,verdict
	same "$(rows --columns name,a_s,b_s,delta_s,delta_pct,verdict --top 1 a b)" "solve 4 5.2 1.2 30 slower/"
	same "$(rows --columns name,verdict --filter 'solve|read' b a)" "solve faster/read same/"
}

@test "a change within the noise is unclear, and sampling error stands in for repeats" {
	series a 4000 3000 5000
	series b 4500 3400 5600
	same "$(rows --columns verdict --filter solve a b)" unclear/
	profile c.prof <<<$'big 8000\nsmall 20'
	profile d.prof <<<$'big 12000\nsmall 40'
	same "$(rows --columns name,verdict c.prof d.prof)" "big slower/small unclear/"
}

@test "rows match across compiler suffixes, and new and vanished ones show as such" {
	profile a.prof <<<$'main;solve.isra.0 4000\nmain;old 2000'
	profile b.prof <<<$'main;solve.constprop.1 3000\nmain;solve.cold 1000\nmain;young 1000'
	same "$(rows --columns name,a_s,b_s,presence --exclude main a.prof b.prof)" \
		"old 2 0 vanished/young 0 1 new/solve 4 4 /"
	same "$(rows --view tree --columns name,depth,delta_s a.prof b.prof)" "main 0 -1/solve 1 0/old 1 -2/young 1 1/"
}

@test "shifted lines match after a rebuild, and only then" {
	profile a.prof <<<$'solve:10 4000\nsolve:12 400\nsolve:20 2000'
	profile b.prof build=bb <<<$'solve:12 4000\nsolve:14 400\nsolve:25 3000'
	same "$(rows --view lines --sort line --columns line,a_s,b_s a.prof b.prof)" "12 4 4/14 0.4 0.4/25 2 3/"
	sed -i 's/\tbb\t/\taa\t/' b.prof
	contains "$(rows --view lines --columns line,a_s,b_s a.prof b.prof)" "12 0.4 4/"
}

@test "diff first says what differs in the set-up" {
	profile a.prof <<<"solve 4000"
	profile b.prof host=other build=bb <<<$'solve 2000\nsolve 2000 500 1'
	run -0 hpcprof diff a.prof b.prof
	contains "${output%%name *}" "host differs: node -> other"
	contains "${output%%name *}" "busy threads per rank differ: 1 -> 2"
	contains "${output%%name *}" "app was rebuilt"
}

@test "--by compares each rank, thread or host with its namesake" {
	mkdir a b
	for rank in 0 1; do
		profile a/$rank.prof job=a rank=$rank ranks=2 host=n$rank <<<"main;solve 8000"
		profile b/$rank.prof job=b rank=$rank ranks=2 host=n$rank <<<"main;solve $((8000 + 8000 * rank))"
	done
	same "$(rows --by rank --filter solve --columns rank,name,delta_s,verdict a b)" "1 solve 8 slower/0 solve 0 same/"
	same "$(rows --by host --view tree --columns host,name,delta_s a b)" "n1 main 8/n1 solve 8/n0 main 0/n0 solve 0/"
	series c 4000 4040 3960 4020 3980
	series d 5200 5240 5160 5220 5180
	same "$(rows --by thread --filter solve --columns rank,thread,delta_s,verdict c d)" "0 0 1.2 slower/"
	run -2 hpcprof diff --by rank --scaling weak a b
}

@test "merged files give the same comparison as their runs, whichever rank has the rebuilt binary" {
	for side in a b; do
		mkdir $side
		profile $side/0.prof job=$side ranks=3 <<<$'solve:10 4000\nsolve:10 4000 1000 1'
		for rank in 1 2; do
			profile $side/$rank.prof job=$side ranks=3 rank=$rank build=$side$side <<<"read:7 2000"
		done
		sed -i 's/app$/late/' $side/[12].prof
		sed -i '/^module/s/\t[ab][ab]\t/\taa\t/' $side/0.prof
		hpcprof merge -o $side.prof.gz $side
	done
	contains "$(hpcprof diff a b)" "late was rebuilt"
	same "$(hpcprof diff a.prof.gz b.prof.gz | tail -n +3)" "$(hpcprof diff a b | tail -n +3)"
	contains "$(hpcprof diff a a.prof.gz)" "the set-up is the same"$'\n'
}

@test "diff reads no more of a merged file than its totals and first rank" {
	"$BUILD/test/generate_run" run 3 100
	hpcprof merge -o all.prof run
	awk '/^hpcprof profile/ { n++ } n == 3 && /^cost/ { $0 = "cost\tx" } 1' all.prof >damaged.prof
	same "$(rows --view tree damaged.prof run)" "$(rows --view tree run run)"
	run -2 hpcprof diff --view mpi damaged.prof run
}

@test "against a run without functions, either side gives all of its figures" {
	local released=$FIXTURES/released/0.1.0 faults
	faults=$(cell minor_faults value --view counters "$released/job")
	between "$faults" 1000 100000
	for input in job job.prof.gz; do
		same "$(rows --filter minor_faults --columns a_s,b_s "$released/$input" "$released/counted")" "$faults 2197/"
		same "$(rows --filter minor_faults --columns a_s,b_s "$released/counted" "$released/$input")" "2197 $faults/"
	done
	same "$(rows --filter minor_faults --columns a_s - "$released/counted" <"$released/job.prof.gz")" "$faults/"
}

@test "a count that did not vary has no margin" {
	for side in a b; do
		for repeat in 0 1 2; do
			profile one repeat=$repeat job=$side <<<"solve 100"
			{
				sed '$d' one
				printf 'figure\t%s\t%s\n' read_bytes 0 minor_faults $((100 + 10 * repeat))
				awk '$1 == "end" { print "end\t" $2 + 2 }' one
			} >$side$repeat.prof
		done
	done
	same "$(rows --view summary --filter read_bytes --columns verdict,margin_s a?.prof --vs b?.prof)" "same /"
	between "$(rows --view summary --filter minor_faults --columns margin_s a?.prof --vs b?.prof | tr -d /)" 15 40
}

@test "an MPI's helper threads are no workers, however short the run" {
	profile a.prof <<<$'solve 75\nlisten 2 1 1'
	profile b.prof <<<"solve 750"
	lacks "$(hpcprof diff a.prof b.prof)" "busy threads"
}

@test "the gate passes, fails, or says how many repeats would tell" {
	series a 4000 4040 3960 4020 3980
	series same 4010 4030 3950 4040 3990
	series slow 5200 5240 5160 5220 5180
	series noisy 3700 4900 4300
	run -0 hpcprof diff --fail-above 5% a same
	run -1 hpcprof diff --fail-above 5% a slow
	run -0 hpcprof diff --fail-above 40 a slow
	run -3 hpcprof diff --fail-above 2% a noisy
	[[ $output =~ about\ [0-9]+\ repeats ]]
	run -0 hpcprof diff --fail-above 5% --filter read a slow
	run -1 hpcprof diff --fail-above 25% --filter solve a slow
	run -1 hpcprof diff --fail-above 25% --view tree --filter solve a slow
}

@test "separate runs before and after --vs are repeats" {
	for i in 1 2 3 4; do
		profile a$i.prof job=a$i <<<"solve $((4000 + 10 * i))"
		profile b$i.prof job=b$i <<<"solve $((4500 + 10 * i))"
	done
	run -1 hpcprof diff --fail-above 5% a?.prof --vs b?.prof
	contains "$output" "4 repeats"
	run -3 hpcprof diff --fail-above 5% a1.prof b1.prof
}

@test "a bad run, an empty filter, or samples against calls is an error, never a pass" {
	profile a.prof <<<"solve 4000"
	for state in failed killed aborted running; do
		profile b.prof state=$state <<<"solve 1000"
		run -2 hpcprof diff --fail-above 5% a.prof b.prof
	done
	profile b.prof ranks=2 <<<"solve 1000"
	run -2 hpcprof diff --fail-above 5% a.prof b.prof
	contains "$output" "only 1 of its 2 ranks"
	sed '$d' a.prof >b.prof
	run -2 hpcprof diff --fail-above 5% a.prof b.prof
	contains "$output" "cut short"
	run -2 hpcprof diff --fail-above 5% --filter absent a.prof a.prof
	contains "$output" "matches no row"
	profile b.prof source=calls <<<"solve 1000"
	run -2 hpcprof diff --fail-above 5% a.prof b.prof
	contains "$output" "cannot be compared"
}

@test "scaling shows speed-up, efficiency and the seconds that each function loses" {
	profile one.prof job=one <<<$'solve 8000\nserial 1000'
	mkdir four
	for rank in 0 1 2 3; do
		profile four/$rank.prof rank=$rank ranks=4 <<<$'solve 2000\nserial 1000'
	done
	same "$(rows --scaling strong --columns name,workers,delta_s,speedup,efficiency_pct four one.prof)" \
		"wall time 1 0 1 100/wall time 4 0.75 3 75/serial 4 0.75  /"
	contains "$(rows --scaling weak --columns name,delta_s one.prof four)" "solve -6/"
	run -2 hpcprof diff --scaling strong one.prof one.prof
}

@test "the scaling page's flame graph sets the largest run against the smallest, scaled ideally" {
	profile one.prof job=one <<<'solve 1000'
	mkdir four
	for rank in 0 1 2 3; do
		profile four/$rank.prof rank=$rank ranks=4 <<<'solve 1500'
	done
	contains "$(hpcprof diff --scaling weak --format html four one.prof | grep '^"boxes"')" \
		'[-1,0,6000000000,0,4000000000,0]'
	contains "$(hpcprof diff --scaling strong --format html four one.prof | grep '^"boxes"')" \
		'[-1,0,6000000000,0,1000000000,0]'
}

@test "markdown has the set-up and a table, and html a page" {
	series a 4000 4040
	series b 5200 5240
	run -0 hpcprof diff --format markdown a b
	contains "$output" "- wall time: "
	contains "$output" "| solve | 4.02 s | 5.22 s |"
	hpcprof diff --format html -o page.html a b
	contains "$(head -c 100 page.html | tr '[:upper:]' '[:lower:]')" "<!doctype html>"
	hpcprof diff --format json a b | python3 -m json.tool >/dev/null
}

@test "repeats of one binary are never called slower, and a slower one fails the gate (R5)" {
	compile gcc diff/work.c
	hpcprof run -q -r 6 --name first ./work 100
	hpcprof run -q -r 6 --name second ./work 100
	lacks "$(rows --columns name,verdict)" slower
	hpcprof run -q -r 6 --name slow ./work 142
	run -1 hpcprof diff --fail-above 5% --view tree --filter solve first slow
}

@test "a stat run against a profiled one gives the dilation" {
	compile gcc diff/work.c
	hpcprof stat -q ./work 10
	hpcprof run -q ./work 10
	contains "$(hpcprof diff)" "dilation by measuring"
	contains "$(rows --columns name)" wall_s
}

@test "estimates and line matching hold on seeded data" {
	"$BUILD/test/diff_estimates"
}

@test "waits match across a rebuild, whatever the late rank was running" {
	cp -r "$ROOT/formats/example-timeline" a
	cp -r a b
	sed -i 's/\thalo.c\t\([0-9]*\)/\thalo.c\t1\1/; s/\tsolve\t/\trelax\t/' b/*.prof
	same "$(rows --view waits --columns kind,delta_s,presence a b)" "collective 0 /late-sender 0 /"
}

@test "the gate is on the region that was chosen, and never on a window's fixed length" {
	compile gcc diff/phases.c -I"$ROOT/share/include"
	hpcprof record -q -r 3 --name a ./phases 500 50
	hpcprof record -q -r 3 --name b ./phases 0 300
	run -0 hpcprof diff --fail-above 5% a b
	run -1 hpcprof diff --fail-above 5% --region solve a b
	contains "$output" "on time in the region: FAILED"
	run -2 hpcprof diff --fail-above 5% --to 0.2 b a
	contains "$output" "the same wall time"
}

@test "a summary of repeats compares as their mean, and does not vouch for the binary" {
	series a 4000 4400
	profile b.prof build=bb <<<$'main;solve 5200\nmain;read 1000'
	hpcprof merge --summarize -o a.gz a
	same "$(rows --columns a_s,b_s --filter solve a.gz b.prof)" "4.2 5.2/"
	contains "$(hpcprof diff a.gz b.prof)" "as far as it is recorded"
}

@test "in lone runs, a wait that is small beside the job must change by much to be called slower" {
	for run in 40 60 600; do
		mkdir $run
		for rank in 0 1; do
			profile $run/$rank.prof job=$run rank=$rank ranks=2 source=calls <<<$'solve 4000\n'"MPI_Barrier $run"
			sed -i -e '/MPI_Barrier/s/\tcode\t/\tmpi\t/' -e '$d' $run/$rank.prof
			printf 'mpi_call\t0\t1\t-\t1\t%s\t1\nend\t11\n' "${run}000000" >>$run/$rank.prof
		done
	done
	same "$(rows --view mpi --columns name,verdict 40 60)" "MPI_Barrier unclear/"
	same "$(rows --view mpi --columns name,verdict 40 600)" "MPI_Barrier slower/"
}

@test "rows keep their names in views that begin with the rank" {
	need_shared
	log=$SHARED/data/legion/flexflow/prof_0.gz
	for view in processors utilisation; do
		contains "$(rows --view $view --columns name "$log" "$log")" "CPU 1/"
	done
}

@test "baselines with other numbers of threads differ in set-up, and can be scaled" {
	for threads in 1 4; do
		OMP_NUM_THREADS=$threads hpcprof stat -q --name t$threads true
	done
	contains "$(hpcprof diff t1 t4)" "OMP_NUM_THREADS differs: 1 -> 4"
	same "$(rows --scaling strong --columns workers t1 t4)" 1/4/
}

@test "scaling over threads blames the serial part, and shows the time that no function had" {
	profile one.prof <<<$'solve 8000\nserial 1000'
	profile four.prof wall_ms=3500 < <(echo serial 1000 && printf 'solve 2000 500 %s\n' 0 1 2 3)
	same "$(rows --scaling strong --columns name,delta_s one.prof four.prof)" \
		"wall time 0/wall time 1.25/serial 0.75/[not running] 0.5/"
}

@test "another tool's threads count for its size" {
	need_shared
	same "$(rows --scaling weak --top 1 --filter nothing --columns workers \
		"$SHARED"/data/tau/{mm-threads,openmp-multi})" 4/12/
}

@test "-o overwrites neither an input nor a merged file" {
	echo 'main;solve 4' >a.folded
	hpcprof merge -o kept.gz a.folded
	for file in a.folded kept.gz; do
		cp $file before
		run -2 hpcprof diff -o $file a.folded a.folded
		run -2 hpcprof export --format folded -o $file a.folded
		cmp before $file
	done
}

@test "a run given twice, or one of another size, is no repeat" {
	for run in a b; do
		profile $run.prof job=$run ranks=1 <<<"solve 4000"
	done
	run -2 hpcprof diff --fail-above 5% a.prof a.prof a.prof --vs b.prof
	contains "$output" "the same run"
	mkdir two
	for rank in 0 1; do
		profile two/$rank.prof rank=$rank ranks=2 <<<"solve 2000"
	done
	run -2 hpcprof diff a.prof two --vs b.prof
	contains "$output" "1 and 2 ranks"
	run -2 hpcprof merge --repeats -o both a.prof two
	contains "$output" "1 and 2 ranks"
}

@test "a throttled function is not called faster, and cannot pass a gate" {
	profile a.prof source=calls <<<$'main 1000\nmain;dot 4000'
	profile b.prof source=calls <<<$'main 9000\nmain;dot 0 5'
	sed -i 's/\tdot\t0\t/\tdot\t1\t/' b.prof
	same "$(rows --columns verdict --filter dot a.prof b.prof)" unclear/
	run -2 hpcprof diff --fail-above 5% --filter dot a.prof b.prof
	contains "$output" "dot was throttled"
	run -1 hpcprof diff --fail-above 5% --view tree --filter main a.prof b.prof
}

@test "the name of the output suggests its format" {
	series a 4000
	series b 5000
	for file in d.html d.md d.csv.gz d.txt; do
		hpcprof diff a b -o $file
	done
	contains "$(cat d.html)" "</html>"
	contains "$(cat d.md)" "| verdict |"
	contains "$(zcat d.csv.gz)" name,a_s,b_s
	contains "$(cat d.txt)" "delta%  verdict"
	hpcprof diff a b --format tsv -o d.csv
	contains "$(cat d.csv)" $'name\ta_s'
}

@test "functions without time of their own are left out for people, unless they ask" {
	series a 4000
	series b 5000
	lacks "$(hpcprof diff a b)" main
	for options in "--top 0" "--filter main" "--format csv" "--view tree"; do
		# shellcheck disable=SC2086
		contains "$(hpcprof diff a b $options)" main
	done
}

# with_comm FILE ID: the fixture's profile, in which what was `world` is a split of that id.
with_comm() {
	awk -F'\t' -v OFS='\t' -v id="$2" '$1 == "mpi_comm" { $3 = id $2; $4 = "split-" substr(id, 1, 3) $2 } 1' \
		"$FIXTURES/profile/mpi.prof" >"$1"
}

@test "communicators whose ids differ between the runs are compared by kind" {
	with_comm a.prof abc
	with_comm b.prof def
	for view in sites comms; do
		run -0 --separate-stderr hpcprof diff --view $view --format tsv a.prof b.prof
		contains "$output" split-...
		lacks "$output" vanished
		same "$(rows --view $view --columns delta_s a.prof b.prof | tr / '\n' | sort -u)" 0
		contains "$(rows --view $view a.prof a.prof)" split-abc
	done
	same "$(COLUMNS=80 hpcprof diff --view sites a.prof b.prof | awk 'length > 80')" ""
}

@test "a gate on a function whose callees do its work says so, and the tree gates on them" {
	profile a.prof <<<$'main;step;solve 4000\nmain;step 400'
	profile b.prof <<<$'main;step;solve 8000\nmain;step 200'
	run -0 hpcprof diff --fail-above 5% --filter step a.prof b.prof
	contains "$output" "own time, 5% of their total; --view tree"
	run -2 hpcprof diff --fail-above 5% --filter main a.prof b.prof
	contains "$output" "no time of its own"
	run -1 hpcprof diff --fail-above 5% --filter step --view tree a.prof b.prof
	run -1 hpcprof diff --fail-above 5% --filter solve a.prof b.prof
	lacks "$output" "own time"
}

# counted FILE MILLISECONDS [NAME=VALUE...]: a profile with these counters.
counted() {
	local file=$1 counter records
	profile "$file" <<<"solve $2"
	shift 2
	records=$(($(tail -1 "$file" | cut -f2) + $#))
	sed -i '$d' "$file"
	for counter; do
		printf 'counter\t%s\t%s\t1\t1\n' "${counter%=*}" "${counter#*=}"
	done >>"$file"
	printf 'end\t%s\n' $records >>"$file"
}

@test "more instructions a cycle are faster, and no gate takes a merit for a cost" {
	counted a.prof 4000 cycles=8000000 instructions=8000000
	counted b.prof 4000 cycles=4000000 instructions=8000000
	same "$(rows --view counters --columns name,verdict --filter '^cycles$|per_cycle' a.prof b.prof)" \
		"cycles faster/instructions_per_cycle faster/"
	run -2 hpcprof diff --view counters --fail-above 5% --filter per_cycle b.prof a.prof
	contains "$output" "more instructions_per_cycle is better"
}

@test "a figure that one run lacks is not 0, and one figure does not outweigh another in a gate" {
	counted a.prof 4000 cycles=8000000000 branches=900
	counted b.prof 4300 cycles=4000000000
	same "$(rows --view counters --columns a_s,b_s,delta_s,verdict,presence --filter branches a.prof b.prof)" "900    vanished/"
	run -2 hpcprof diff --view counters --fail-above 5% --filter 'cycles|branches' a.prof b.prof
	contains "$output" "B has no branches"
	run -3 hpcprof diff --view counters --fail-above 5% --filter 'cycles|wall_s' a.prof b.prof
	contains "$output" "on wall_s: cannot tell"
}
