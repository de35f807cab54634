#!/usr/bin/env bats
# The views of MPI, on programs whose figures follow from their text.
# shellcheck disable=SC2034 # mpi.bash reads mpi and OPTIONS
load helpers
load mpi
load profiles

# rows VIEW COLUMNS [OPTION...]: its rows, with spaces between fields and commas between rows.
rows() {
	hpcprof report --view "$1" --columns "$2" --format tsv --no-header "${@:3}" | tr '\t' ' ' | paste -sd,
}

figure() {
	cell "$1" value --view summary "${@:2}"
}

ring_views() {
	scenario 3 patterns ring
	same "$(rows mpi name,calls,bytes_sent,bytes_recv --filter 'Send|Recv|Barrier' --sort name)" \
		"MPI_Barrier 6 0 0,MPI_Recv 7 0 600,MPI_Send 7 600 0"
	same "$(rows sites caller,line,comm,calls,bytes_sent --filter MPI_Send --sort line)" \
		"pass_on $(line_of 'to the next *' patterns.c) world 6 600,pass_on $(line_of 'the empty one' patterns.c) world 1 0"
	same "$(rows sites comm,calls --filter Allreduce --sort comm)" "even 10,odd 5"
	same "$(rows matrix from,to,messages,bytes)" "0 1 1 100,0 2 1 0,1 2 2 200,2 0 3 300"
	same "$(rows matrix from,to,messages,bytes --rank 1)" "1 2 2 200"
	same "$(rows sizes min_bytes,max_bytes,messages,bytes --filter MPI_Send)" "0 0 1 0,64 127 6 600"
	same "$(rows comms name,size,members --sort name)" "even 2 0,2,odd 1 1,world 3 0-2"
	same "$(rows ranks rank,sent_messages,sent_bytes,received_messages,received_bytes,barriers,sent_to,received_from)" \
		"0 2 100 3 300 2 1-2 2,1 2 200 1 100 2 2 0,2 3 300 3 200 2 0 0-1"
	same "$(figure sent_messages) $(figure received_bytes) $(figure barriers) $(figure sent_to)" "7 600 6 0-2"
	same "$(figure sent_messages --rank 2) $(figure received_from --rank 2)" "3 0-1"

	run -0 hpcprof report --view matrix
	contains "$output" $'   0  . ##. \n   1  . . ##\n   2  ##. . '
}

@test "each view of MPI gives a ring's counts" {
	on_each_mpi ring_views
}

@test "views start with the columns that scripts rely on" {
	hpcprof run -q true
	while read -r view columns; do
		run -0 --separate-stderr hpcprof report --view "$view" --format tsv
		[[ $output == "${columns// /$'\t'}"* ]]
	done <<-'EOF'
		mpi name calls total_s max_s bytes_sent bytes_recv
		sites name caller file line comm calls total_s bytes_sent
		matrix from to messages bytes
		hang rank call peer seconds verdict where
		advice kind rank seconds where message
		ranks rank host pid wall_s cpu_s mpi_s state
	EOF
}

@test "a run without MPI says so in each view" {
	hpcprof run -q true
	for view in mpi sites matrix sizes comms hang; do
		contains "$(hpcprof report --view $view)" "no MPI calls"
	done
}

@test "repeats show their mean" {
	mpi=${MPIS[0]}
	need "$(mpi_tool mpicc)"
	OPTIONS=(-r 2)
	scenario 3 patterns ring
	same "$(cell MPI_Send calls --view mpi) $(figure sent_messages) $(figure barriers)" "7 7 6"
	same "$(rows matrix from,to,messages,bytes)" "0 1 1 100,0 2 1 0,1 2 2 200,2 0 3 300"
}

# Ranks work for 0.4, 1.6 and 0.4 s, so the load balance is 50%.
uneven_figures() {
	scenario 3 patterns uneven
	between "$(figure load_balance_pct)" 45 60
	between "$(figure communication_efficiency_pct)" 70 100
	between "$(figure parallel_efficiency_pct)" 35 55
	between "$(figure wait_s --rank 0)" 1 2
	between "$(figure longest_wait_s --rank 0)" 0.25 0.8
	between "$(figure wait_s --rank 1)" 0 0.6
	contains "$(hpcprof report --view summary)" "load balance"
}

@test "the summary gives waits and the POP efficiencies" {
	on_each_mpi uneven_figures
}

@test "the heat map of 10,000 ranks fits a screen" {
	awk -v ranks=10000 -v job=ring -f "$PROGRAMS/mpi/large_job.awk"
	COLUMNS=80 run -0 hpcprof report --view matrix job
	between "${#lines[@]}" 20 50
	between "$(wc -L <<<"$output")" 40 80
	contains "$output" "A square sums 313 senders"
	same "$(hpcprof report --view matrix --format tsv --no-header job | wc -l)" 10000
}

fortran_names() {
	need "$(mpi_tool mpifort)"
	for binding in -DUSE_MPI -DUSE_F08; do
		"$(mpi_tool mpifort)" -O1 -g "$binding" -o waits "$PROGRAMS/mpi/waits.F90"
		OMPI_MCA_mpi_yield_when_idle=0 launch 2 ./waits
		same "$(cell top_1 value --view summary --rank 0)" MPI_Allreduce
		same "$(hpcprof export --format folded --fold-mpi | grep -io 'waits;.*mpi.*allreduce[^ ]*' | sort -u)" \
			"waits;MPI_Allreduce"
		same "$(hpcprof report --format tsv --columns name | grep -iE '^.?mpi_allreduce')" MPI_Allreduce
	done
}

@test "samples in Fortran's MPI calls show under the MPI function's name, once" {
	on_each_mpi fortran_names
}

@test "flat says how much of the time is inside MPI, if that is much" {
	profile a.prof <<<$'main;solve 1000\nmain;MPI_Wait;poll 3000'
	contains "$(hpcprof report a.prof)" "75% is inside MPI; --fold-mpi"
	lacks "$(hpcprof report --fold-mpi a.prof)" "inside MPI"
	profile b.prof <<<$'main;solve 3000\nmain;MPI_Wait;poll 100'
	lacks "$(hpcprof report b.prof)" "inside MPI"
}

@test "on a narrow terminal, a wait's places get a line each" {
	COLUMNS=60 run -0 hpcprof report --view waits --top 1 "$ROOT/formats/example-timeline"
	contains "$output" "1 more; --top 0 shows all"
	contains "$output" "late-sender: rank 0 waited for rank 1"
	[[ $output =~ $'\n'\ +in:\ +MPI_Recv.*$'\n'\ +cause: ]]
}

@test "wrapped text keeps a time's number and unit on one line" {
	profile a.prof <<<"main 1500"
	sed -i 's/^end.*/warning\tit took 12.5 ms and then 3 s, in 7 steps/' a.prof
	for lead in 27 28 29 30 31; do
		sed "s/it took/$(printf "%${lead}s" "" | tr ' ' x)/" a.prof >b.prof
		contains "$(COLUMNS=41 hpcprof report b.prof)" "12.5 ms"
	done
}
