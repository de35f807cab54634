# For the tests of launching.

# eventually COMMAND...: waits until it succeeds, for 30 s at most.
eventually() {
	local deadline=$((SECONDS + 30))
	until "$@"; do
		[ $SECONDS -lt $deadline ] || { echo "gave up waiting for: $*" >&2 && return 1; }
		sleep 0.05
	done
}

# column NAME [REPORT OPTION...]: that column of every row, on one line.
column() {
	local name=$1
	shift
	hpcprof report --format tsv --no-header --columns "$name" "$@" 2>/dev/null | paste -sd' '
}

# Builds the MPI program once for the file, as $OPENMPI_RANKS and $MPICH_RANKS.
build_ranks() {
	local mpi
	for mpi in openmpi mpich; do
		need "mpicc.$mpi"
		mkdir "$BATS_FILE_TMPDIR/$mpi"
		(cd "$BATS_FILE_TMPDIR/$mpi" && compile "mpicc.$mpi" launch/ranks.c)
	done
	export OPENMPI_RANKS=$BATS_FILE_TMPDIR/openmpi/ranks MPICH_RANKS=$BATS_FILE_TMPDIR/mpich/ranks
}

# is_whole_job RANKS: the collection holds one finished run, with each rank's ten barriers.
is_whole_job() {
	same "$(column state --list)" finished &&
		same "$(column rank --view ranks)" "$(seq -s' ' 0 $(($1 - 1)))" &&
		same "$(cell MPI_Barrier calls --view mpi)" $((10 * $1))
}

summaries_in() {
	grep -c '^  wall time ' <<<"$1"
}
