/* Jobs, most of four ranks, in which the one to blame is known. */
#include <signal.h>

#include "scenario.h"

static volatile int stop;
static int value, other;

static __attribute__((noinline)) void spin_forever(void)
{
	while (!stop)
		continue;
}

SCENARIO(one_spins)
{
	if (rank == 2)
		spin_forever();
	MPI_Barrier(WORLD); /* without rank 2 */
}

SCENARIO(receive_ring)
{
	if (rank < 3)
		MPI_Recv(&value, 1, MPI_INT, (rank + 1) % 3, 7, WORLD, MPI_STATUS_IGNORE);
	MPI_Barrier(WORLD);
}

/* Ranks 0 and 1 wait for each other too, but only since rank 3 stopped. */
SCENARIO(halo)
{
	for (int step = 0;; step++) {
		int left = rank ? rank - 1 : MPI_PROC_NULL;
		int right = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
		MPI_Request requests[4];

		if (rank == 3 && step == 5)
			spin_forever();
		MPI_Irecv(&value, 1, MPI_INT, left, 0, WORLD, &requests[0]);
		MPI_Irecv(&other, 1, MPI_INT, right, 0, WORLD, &requests[1]);
		MPI_Isend(&rank, 1, MPI_INT, left, 0, WORLD, &requests[2]);
		MPI_Isend(&rank, 1, MPI_INT, right, 0, WORLD, &requests[3]);
		MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
	}
}

SCENARIO(wrong_tag)
{
	if (rank == 1)
		MPI_Send(&value, 1, MPI_INT, 0, 1, WORLD);
	if (rank == 0)
		MPI_Recv(&value, 1, MPI_INT, 1, 2, WORLD, MPI_STATUS_IGNORE);
	MPI_Barrier(WORLD);
}

/* The even ranks go on for ever, while rank 3 waits for rank 1 on a communicator of their own. */
SCENARIO(half_stuck)
{
	MPI_Comm half;

	MPI_Comm_split(WORLD, rank % 2, rank, &half);
	MPI_Comm_set_name(half, "half");
	while (!stop) {
		usleep(rank == 1 ? 100000000 : 20000);
		MPI_Barrier(half);
	}
}

/* The others wait 4 s for rank 0 in each step. It leaves a mark when it is well into the second. */
SCENARIO(long_steps)
{
	for (int step = 0; !stop; step++) {
		if (rank == 0) {
			usleep(2500000);
			if (step == 1)
				fclose(fopen("late-in-step", "w"));
			usleep(1500000);
		}
		MPI_Barrier(WORLD);
	}
}

SCENARIO(one_crashes)
{
	MPI_Barrier(WORLD);
	if (rank == 1)
		raise(SIGSEGV);
	MPI_Barrier(WORLD);
}

SCENARIO(keeps_going)
{
	while (!stop) {
		usleep(10000);
		MPI_Allreduce(&rank, &value, 1, MPI_INT, MPI_SUM, WORLD);
	}
}
