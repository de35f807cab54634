#!/usr/bin/env bats
load helpers
load profiles

two_ranks() {
	profile r0.prof rank=0 ranks=2 host=alpha <<-E
		main:3;solve:10 600
		main:3;solve:12;dot:20 200
		main:4;write:30;dot:20 200
	E
	profile r1.prof rank=1 ranks=2 host=beta <<-E
		main:3;solve:10 1400
		worker;solve:10 600 150 1
	E
}

table() {
	hpcprof report --format tsv --no-header "$@" | tr '\t\n' ' /'
}

@test "each view starts with the columns of the contract" {
	two_ranks
	while read -r view columns; do
		header=$(hpcprof report --view "$view" --format tsv r0.prof | head -1 | tr '\t' ' ')
		same "${header:0:${#columns}}" "$columns"
	done <<-E
		flat name self_s self_pct total_s total_pct calls module min_s mean_s max_s slowest_rank
		tree name depth self_s total_s
		callers name depth self_s total_s
		lines name file line self_s
		summary name value
		ranks rank host pid wall_s cpu_s mpi_s state
		mpi name calls total_s max_s bytes_sent bytes_recv
		sites name caller file line comm calls total_s bytes_sent
		matrix from to messages bytes
		hang rank call peer seconds verdict where
		advice kind rank seconds where message
		regions name calls self_s total_s
		tasks name calls total_s mean_s pct latency_s self_s
		counters name value
	E
}

@test "flat sums over ranks and shows the spread, a rank without the function counting as 0" {
	two_ranks
	same "$(table --columns name,self_s,total_s,min_s,mean_s,max_s,slowest_rank --top 2 r?.prof)" \
		"solve 2.6 2.8 0.6 1.3 2 1/dot 0.4 0.4 0 0.2 0.4 0/"
	same "$(cell solve self_pct r?.prof)" 86.6667
	profile a.prof <<<$'early;leaf 100\nlate;leaf 300'
	same "$(table --columns name a.prof)" leaf/late/early/
	same "$(hpcprof report --no-header --top 1 r?.prof | xargs)" "solve 2.60 s 86.7% 2.80 s 93.3% app 600 ms 1.30 s 2.00 s 1"
}

@test "tree and callers split the time by path" {
	two_ranks
	same "$(table --view tree --columns name,depth,self_s,total_s r0.prof)" \
		"main 0 0 1/solve 1 0.6 0.8/dot 2 0.2 0.2/write 1 0 0.2/dot 2 0.2 0.2/"
	same "$(table --view callers --filter '^dot' --columns name,depth,total_s r0.prof)" \
		"dot 0 0.4/solve 1 0.2/main 2 0.2/write 1 0.2/main 2 0.2/"
}

@test "a tree stays a tree when it is filtered, sorted or cut" {
	two_ranks
	same "$(table --view tree --filter write --columns name,depth r0.prof)" "main 0/write 1/dot 2/"
	same "$(table --view tree --exclude solve --columns name,depth r0.prof)" "main 0/write 1/dot 2/"
	same "$(table --view tree --sort -name --columns name,depth r0.prof)" "main 0/write 1/dot 2/solve 1/dot 2/"
	same "$(table --view tree --top 2 --columns name,depth r0.prof)" "main 0/solve 1/"
}

@test "recursion counts once in a total (I4)" {
	profile a.prof <<-E
		main;even;odd;even;odd 500
		main;even;even;even 500
	E
	same "$(cell even total_s a.prof) $(cell even total_pct a.prof) $(cell odd total_s a.prof)" "1 100 0.5"
	same "$(table --view callers --filter even --top 1 --columns name,self_s,total_s a.prof)" "even 0.5 1/"
}

@test "--fold-mpi and the summary count the inside of MPI for its call" {
	profile a.prof <<<$'main;solve 400\nmain;MPI_Send;poll 300\nmain;MPI_Send;copy 300\nmain;copy 100'
	same "$(table --fold-mpi --top 3 --columns name,self_s a.prof)" "MPI_Send 0.6/solve 0.4/copy 0.1/"
	same "$(cell top_1 value --view summary a.prof)" MPI_Send
}

@test "--fold-mpi folds the spread over ranks too" {
	profile r0.prof ranks=2 <<<$'main;MPI_Send;copy 300\nmain;MPI_Send 40\nmain;copy 100'
	profile r1.prof ranks=2 rank=1 <<<$'main;MPI_Send;copy 100\nmain;copy 200'
	hpcprof merge -o all.prof r?.prof
	for input in "r0.prof r1.prof" all.prof; do
		# shellcheck disable=SC2086 # a list of files
		same "$(table --fold-mpi --top 2 --columns name,min_s,max_s,slowest_rank $input)" \
			"MPI_Send 0.1 0.34 0/copy 0.1 0.2 1/"
	done
	hpcprof merge --summarize -o summary.prof all.prof
	same "$(table --fold-mpi --top 2 --columns name,self_s,max_s summary.prof)" "MPI_Send 0.44 /copy 0.3 /"
}

@test "--rank, --thread and --by choose and split" {
	two_ranks
	same "$(cell solve self_s --rank 1 r?.prof)" 2
	same "$(cell solve self_s --thread 1 r?.prof)" 0.6
	same "$(table --by rank --top 1 --columns rank,name,self_s r?.prof)" "0 solve 0.6/1 solve 2/"
	same "$(table --by host --top 1 --columns host,self_s r?.prof)" "alpha 0.6/beta 2/"
	same "$(table --by thread --top 1 --columns rank,thread,self_s r?.prof)" "0 0 0.6/1 0 1.4/1 1 0.6/"
	run -2 hpcprof report --rank 7 r?.prof
	contains "$output" "no such rank; they go from 0 to 1"
}

@test "--by gives every row of many ranks, and all from one source" {
	"$BUILD/test/generate_run" run 40 2000
	hpcprof report --by rank --format tsv --columns rank,name,self_s run >all
	between "$(wc -l <all)" 8192 20000
	same "$(grep -c ^rank all)" 1
	for rank in 0 39; do
		same "$(grep "^$rank	" all | cut -f2-)" \
			"$(hpcprof report --rank $rank --format tsv --no-header --columns name,self_s run)"
	done
	profile r0.prof ranks=2 source=calls <<<"main 100"
	profile r1.prof ranks=2 rank=1 <<<"main 400"
	same "$(table --by rank --columns rank,self_s r?.prof)" "0 0.1/"
	same "$(table --by rank --columns rank,self_s --source samples r?.prof)" "1 0.4/"
}

@test "repeats show as their mean" {
	profile a.prof repeat=0 source=calls <<<"main;solve 1000 3"
	profile b.prof repeat=1 source=calls start_s=5 <<<"main;solve 2000 4"
	same "$(table --filter solve --columns self_s,calls,max_s a.prof b.prof)" "1.5 3.5 1.5/"
	same "$(cell wall_s value --view summary a.prof b.prof)" 1.5
	same "$(table --view ranks --columns rank,wall_s a.prof b.prof)" "0 1.5/"
}

@test "the summary splits wall time as a rank sees it, whatever its idle threads" {
	profile a.prof wall_ms=2000 <<-E
		main 1500
		idle 0 0 1
		idle 0 0 2
	E
	same "$(cell compute_pct value --view summary a.prof | cut -c1-4)" 75
	same "$(cell blocked_s value --view summary a.prof | cut -c1-4)" 0.5
	same "$(cell top_1 value --view summary a.prof)" main
}

@test "a report says when its data is weak" {
	profile a.prof rank=1 ranks=4 state=killed <<<"main 40"
	run -0 hpcprof report a.prof
	contains "$output" "only 10 samples"
	contains "$output" "rank 1 was killed"
	contains "$output" "ranks 0,2-3 are missing"
	run -0 --separate-stderr hpcprof report --format tsv a.prof
	same "${#lines[@]}" 2
	contains "$stderr" "rank 1 was killed"
}

@test "lines --filter shows the source, and --source-dir finds it" {
	two_ranks
	mkdir -p moved/deep
	seq -f 'statement %g' 40 >moved/deep/app.c
	contains "$(hpcprof report --view lines --filter solve r0.prof)" "--source-dir says where to look"
	run -0 hpcprof report --view lines --filter solve --source-dir moved r0.prof
	[[ $output =~ 600\ ms\ +60.0%\ +600\ ms\ +10\ \|\ statement\ 10 ]]
	contains "$output" "statement 11"
	lacks "$output" "statement 30"
}

@test "a terminal gets colour, bars and short names within its width; NO_COLOR is honoured" {
	profile a.prof <<<"main;NAME 400"
	sed -i 's/NAME/outer::Grid<std::vector<int, std::allocator<int> > >::relax(std::map<int, double> const\&) const/' a.prof
	contains "$(in_terminal 100 'hpcprof report a.prof')" $'\e[36m█'
	run -0 in_terminal 60 'NO_COLOR=1 hpcprof report a.prof'
	lacks "$output" $'\e'
	contains "$output" "Grid<...>::relax"
	same "$(awk '{ gsub(/█/, "#") } length > 60' <<<"$output")" ""
	lacks "$(hpcprof report a.prof)" $'\e'
}

@test "odd names stay text in every format (R7)" {
	profile a.prof <<<$'FIRST 400\nSECOND 200'
	sed -i 's|FIRST|a\\tb\\nc"d;e,</script>\\x1b[2J|; s|SECOND|=cmd()|' a.prof
	hpcprof report --format json a.prof >out.json
	hpcprof report --format csv a.prof >out.csv
	python3 - <<-'E'
		import csv, json
		assert [row["name"] for row in json.load(open("out.json"))] == ['a\tb\nc"d;e,</script>\x1b[2J', "=cmd()"]
		assert [row["name"] for row in csv.DictReader(open("out.csv"))] == ['a\tb\nc"d;e,</script>\\x1b[2J', "'=cmd()"]
	E
	same "$(hpcprof report --format tsv a.prof | awk -F'\t' '{ print NF }' | uniq | wc -l)" 1
	for format in text tsv csv json markdown; do
		lacks "$(hpcprof report --format $format a.prof 2>&1)" $'\e'
	done
	lacks "$(hpcprof report --format markdown a.prof)" "</script>"
}

@test "numbers have a point in a decimal-comma locale, in the program and the reader (R6)" {
	need localedef python3
	localedef -i de_DE -f UTF-8 ./de_DE.UTF-8
	local german=(env "LOCPATH=$PWD" LC_ALL=de_DE.UTF-8)
	run -0 "${german[@]}" hpcprof run -q python3 -c \
		'import locale; locale.setlocale(locale.LC_ALL, ""); sum(range(3000000)); print(locale.str(1.5))'
	same "$output" "1,5"
	same "$("${german[@]}" hpcprof report --view ranks --format csv)" "$(hpcprof report --view ranks --format csv)"
	[[ $(cell wall_s value --view summary) =~ ^[0-9]+\.[0-9]+$ ]]
}

@test "CRLF, a byte order mark, blank lines, gzip and standard input read alike (R8)" {
	two_ranks
	{ printf '\xef\xbb\xbf' && sed 's/$/\r/; 3G' r0.prof; } >saved.prof
	gzip <r0.prof >packed
	expected=$(table r0.prof)
	same "$(table saved.prof)" "$expected"
	same "$(table packed)" "$expected"
	same "$(table - <packed)" "$expected"
}

@test "a long report into head stops with nothing on stderr (R9)" {
	seq -f 'main;function%g 4' 20000 | profile a.prof state=killed
	same "$( (trap '' PIPE && hpcprof report --format tsv a.prof | head -1 >/dev/null) 2>&1)" ""
}

@test "a full disk is an error" {
	two_ranks
	run -2 bash -c 'hpcprof report r0.prof >/dev/full'
	contains "$output" "No space left"
}

@test "a damaged file is refused, naming the line and the cause" {
	two_ranks
	line=$(grep -n -m1 '^cost' r0.prof | cut -d: -f1)
	sed "${line}s/\t150\t/\tx\t/" r0.prof >bad.prof
	run -2 hpcprof report bad.prof
	contains "$output" "bad.prof:$line: expected a count, got 'x'"
	sed "${line}d" r0.prof >bad.prof
	run -2 hpcprof report bad.prof
	contains "$output" "the closing line counts"
	sed "${line}s/^cost\t0\t0\t[0-9]*/cost\t0\t0\t99/" r0.prof >bad.prof
	run -2 hpcprof report bad.prof
	contains "$output" "bad.prof:$line: expected the number of an earlier path, got '99'"
}

@test "a file cut at any byte is marked as cut, or refused" {
	profile a.prof <<<"main;solve 1234"
	for ((size = 1; size < $(wc -c <a.prof) - 1; size++)); do
		head -c $size a.prof >cut.prof
		status=0 && output=$(hpcprof report --format tsv cut.prof 2>&1) || status=$?
		[[ $status == 2 && $output == *cut.prof* || $status == 0 && $output == *"cut short"* ]]
		[[ $output != *solve* || $output == *$'solve\t1.234\t'* || $status == 2 ]]
	done
}

@test "a later format is refused, naming both releases" {
	two_ranks
	sed -i '1s/.*/hpcprof profile 2 7.3.0/' r0.prof
	run -2 hpcprof report r0.prof
	contains "$output" "hpcprof 7.3.0"
	contains "$output" "$(hpcprof --version)"
}

@test "an empty, foreign or missing input gets a clear error" {
	run -2 hpcprof report
	contains "$output" "hpcprof run"
	: >empty
	run -2 hpcprof report empty
	contains "$output" "empty: the file is empty"
	run -2 hpcprof report /bin/true
	contains "$output" "/bin/true: not a file of hpcprof"
	run -2 hpcprof report absent
	contains "$output" "absent: No such file"
}

@test "the specification's example is a profile" {
	same "$(cell solve self_s "$ROOT/formats/profile.example")" 1.5
}

@test "a process's figures are not passed off as a region's or a thread's" {
	compile gcc diff/phases.c -I"$ROOT/share/include"
	hpcprof run -q ./phases 50 1
	for choice in --region=solve --thread=0 --by=thread; do
		run -2 hpcprof report --view counters "$choice"
		contains "$output" "whole processes"
	done
	same "$(cell 0 blocked_s --view ranks --region solve)" ""
}

@test "the launches of a script are numbered by time, and each has its own balance" {
	mkdir job
	profile job/a.prof world=mpirun-z rank=0 ranks=1 <<<"prepare 5000"
	profile job/b.prof world=mpirun-a rank=0 ranks=2 start_s=6 <<<"solve 1000"
	profile job/c.prof world=mpirun-a rank=1 ranks=2 start_s=6 <<<"solve 2000"
	hpcprof merge -o job.prof.gz job
	for input in job job.prof.gz; do
		same "$(hpcprof report --by rank --format tsv --no-header --columns world,rank,self_s $input | xargs)" \
			"launch-1 0 5 launch-2 0 1 launch-2 1 2"
		same "$(hpcprof report --view summary --format tsv --no-header --filter 'imbalance|slowest' $input | xargs)" \
			"imbalance_s 0.5 imbalance_pct 11.1111 slowest_rank 1"
	done
}

@test "the summary counts the threads of every process" {
	profile a.prof rank=-1 <<<$'solve 100 25 0\nsolve 100 25 1'
	profile b.prof rank=-1 start_s=1 <<<"solve 100"
	same "$(cell threads value --view summary a.prof b.prof)" 3
}

@test "a name that is pasted into --filter matches, though it is no pattern for itself" {
	profile a.prof <<<$'solve(int) 100\napp+0x40 50\n[startup] 20\nstart 10'
	for name in 'solve(int)' app+0x40; do
		same "$(hpcprof report --format tsv --no-header --columns name --filter "$name" a.prof)" "$name"
	done
	same "$(hpcprof report --format tsv --no-header --columns name --filter '\Q[startup]' a.prof)" "[startup]"
	run -2 hpcprof report --filter 'f(char**)' a.prof
	contains "$output" '\Q'
}

@test "the title names the ranks that were found, of those asked for" {
	for rank in 0 1 2; do
		profile $rank.prof rank=$rank ranks=3 <<<"solve 100"
	done
	same "$(hpcprof report --rank 1-9 . | head -1)" "., ranks 1-2"
	same "$(hpcprof report --rank 0,7 . | head -1)" "., rank 0"
}

@test "--filter and --exclude pick among the listed runs" {
	hpcprof stat -q --name first true
	hpcprof stat -q --name second true
	same "$(hpcprof report --list --format tsv --no-header --columns label --filter second)" second
	same "$(hpcprof report --list --format tsv --no-header --columns label --exclude second)" first
	same "$(hpcprof report --list --filter third)" "No run matches."
}

@test "a tiny cost of measuring has a unit that suits it" {
	profile a.prof source=calls <<<"solve 100"
	sed -i '$d' a.prof
	printf 'figure\toverhead_ns\t830\n' >>a.prof
	contains "$(hpcprof report a.prof)" "measuring added about 830 ns"
}

@test "a run of stat, which cannot see waiting, claims no balance" {
	for tool in run stat; do
		mkdir $tool
		profile $tool/0.prof tool=$tool rank=0 ranks=2 <<<"solve 1000"
		profile $tool/1.prof tool=$tool rank=1 ranks=2 <<<"solve 1000"
	done
	same "$(cell imbalance_pct value --view summary run)/$(cell imbalance_pct value --view summary stat)" 0/
}
