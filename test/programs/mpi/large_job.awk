# Writes the profiles of a stuck job of `ranks` ranks into the folder job/. Each rank has sent a
# message to the next, and `job` says where they are now:
#   barrier  in MPI_Barrier, but for rank 777     lost    the same, without that rank's profile
#   ring     in MPI_Recv from the previous rank    pairs   in MPI_Recv from a partner
#   anyone   in MPI_Barrier, but for rank 777, which receives from any rank
function record(text) {
	gsub(/\|/, "\t", text)
	print text >file
	records++
}

function position(rank,    peer) {
	peer = job == "ring" ? (rank + ranks - 1) % ranks : job == "pairs" ? rank + 1 - 2 * (rank % 2) : -2
	if (job == "ring" || job == "pairs" || (job == "anyone" && rank == 777))
		return "inside|9000000000|0|0|-1|-1|" peer "|5|-"
	if (rank == 777)
		return "outside|9000000000|2|0|-1|-1|-1|-1|-"
	return "inside|9000000000|1|0|-1|-1|-1|-1|-"
}

BEGIN {
	system("rm -rf job && mkdir job")
	for (rank = 0; rank < ranks; rank++) {
		if (job == "lost" && rank == 777)
			continue
		file = "job/rank" rank ".prof"
		print "hpcprof profile 1 0.1.0" >file
		record("process|big|0||" rank "|" ranks "|node" int(rank / 100) "|" rank + 1 \
			"|1700000000000000000|app|1|killed|10000000000|10000000000")
		records = 0
		record("frame|0|mpi|-|0|MPI_Recv|0|app.c|10")
		record("frame|1|mpi|-|0|MPI_Barrier|0|app.c|20")
		record("frame|2|mpi|-|0|MPI_Send|0|app.c|30")
		record("path|0|-|2")
		record("thread|0|" rank + 1 "|app|0|10000000000|10000000000")
		record("mpi_rank|Some MPI|1000|-1|-1|9000000000|1000|0")
		entered = position(rank) ~ /^inside\|[0-9]+\|1\|/
		record("mpi_comm|0|1|world|" ranks "|" rank "|0-" ranks - 1 "|" entered "|" entered)
		record("mpi_call|0|0|0|1|1000|1000|" rank + 1 "|1")
		record("mpi_peer|0|" (rank + 1) % ranks "|1|" rank + 1 "|0|0|2")
		record("mpi_peer|0|" (rank + ranks - 1) % ranks "|0|0|1|" (rank + ranks - 1) % ranks + 1 "|-")
		record("mpi_position|0|" position(rank))
		record("end|" records)
		close(file)
	}
}
