# Writes the files of a recorded job into the current folder: awk -v ranks=N -v steps=N -f ring.awk
# In each step a rank solves, sends 64 bytes to the next, and receives from the one before. The rank
# a third of the way along solves for three times as long. $SOLVE, escaped as in a profile, renames
# the function.
function line(text) {
	gsub(/ /, "\t", text)
	print text >file
	records++
}

function write_timeline(rank, step, solve_ns, now) {
	file = "rank" rank ".trace"
	print "hpcprof timeline 1 0.1.0" >file
	line(sprintf("chunk 0 0 0 1\no 0 0\n."))
	for (step = 0; step < steps; step++) {
		now = step * STEP_NS
		if (step % 1000 == 0) {
			line(sprintf("chunk 0 %.0f %.0f 0", now, (step + 1000 < steps ? step + 1000 : steps) * STEP_NS - 100))
			line("a send " (rank + 1) % ranks " 7 8 64  1 MPI_DOUBLE")
			line("a received " (rank + ranks - 1) % ranks " 7 8 64  1 MPI_DOUBLE")
			gap_ns = 0
		}
		solve_ns = rank == slow ? 3000 : 800 + int(rand() * 400)
		printf "c\t%d\t1\t%d\nc\t%d\t2\t200\t0\nc\t200\t3\t%d\t1\n", gap_ns, solve_ns, solve_ns,
			STEP_NS - 300 - solve_ns >file
		gap_ns = STEP_NS - 200 - solve_ns
		solving_ns += solve_ns
		if (step % 1000 == 999 || step == steps - 1)
			line(".")
	}
	line(sprintf("chunk 0 %.0f %.0f 0\nleave %.0f\n.\nend whole", wall_ns, wall_ns, wall_ns))
	close(file)
}

function write_profile(rank, receiving_ns) {
	file = "rank" rank ".prof"
	receiving_ns = steps * (STEP_NS - 300) - solving_ns
	print "hpcprof profile 1 0.1.0" >file
	line(sprintf("process ring 0  %d %d node0 %d 1700000000000000000 ring 1 finished %.0f %.0f", rank,
		ranks, 1000 + rank, wall_ns, wall_ns))
	records = 1
	line("frame 0 code - 0 main 0 ring.c 9 ring")
	print "frame\t1\tcode\t-\t0\t" solve "\t0\tring.c\t3\tring" >file
	line("frame 2 mpi - 0 MPI_Send 0 ring.c 14")
	line("frame 3 mpi - 0 MPI_Recv 0 ring.c 15")
	line("path 0 - 0")
	for (path = 1; path <= 3; path++)
		line("path " path " 0 " path)
	line(sprintf("thread 0 %d ring 0 %.0f %.0f", 1000 + rank, wall_ns, wall_ns))
	line("metric 0 calls time ns")
	line(sprintf("cost 0 0 0 1 %.0f", 100 * steps))
	line(sprintf("cost 0 0 1 %d %.0f", steps, solving_ns))
	line(sprintf("cost 0 0 2 %d %.0f", steps, 200 * steps))
	line(sprintf("cost 0 0 3 %d %.0f", steps, receiving_ns))
	line("info tool record")
	line(sprintf("mpi_comm 0 1 world %d %d 0-%d 0 0", ranks, rank, ranks - 1))
	line(sprintf("mpi_call 0 2 0 %d %.0f 200 %d %d", steps, 200 * steps, 64 * steps, steps))
	line(sprintf("mpi_call 0 3 0 %d %.0f 0 0 0 %d %d", steps, receiving_ns, 64 * steps, steps))
	line(sprintf("mpi_peer 0 %d %d %d 0 0 2", (rank + 1) % ranks, steps, 64 * steps))
	line(sprintf("mpi_peer 0 %d 0 0 %d %d -", (rank + ranks - 1) % ranks, steps, 64 * steps))
	line("end " records)
	close(file)
}

BEGIN {
	STEP_NS = 4000
	srand(1)
	solve = "SOLVE" in ENVIRON ? ENVIRON["SOLVE"] : "solve"
	slow = int(ranks / 3)
	wall_ns = steps * STEP_NS
	for (rank = 0; rank < ranks; rank++) {
		solving_ns = 0
		write_timeline(rank)
		write_profile(rank)
	}
}
