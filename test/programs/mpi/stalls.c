/* Jobs that stop making progress. Two ranks. */
#include "scenario.h"

static int value;

SCENARIO(both_receive)
{
	MPI_Recv(&value, 1, MPI_INT, 1 - rank, 40 + rank, WORLD, MPI_STATUS_IGNORE);
}

SCENARIO(waits_and_polls)
{
	MPI_Request requests[2];

	MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 5, WORLD, &requests[0]);
	MPI_Issend(&rank, 1, MPI_INT, 1 - rank, 6, WORLD, &requests[1]);
	if (rank == 0)
		MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
	for (int done = 0; !done; usleep(1000))
		MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE);
}

static __attribute__((noinline)) void oversleep(void)
{
	while (!value)
		sleep(100);
}

SCENARIO(one_sleeps)
{
	MPI_Barrier(WORLD);
	if (rank == 1)
		oversleep();
	MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, WORLD);
}

SCENARIO(open_barrier)
{
	MPI_Request request;

	MPI_Barrier(WORLD);
	if (rank == 1)
		oversleep();
	MPI_Ibarrier(WORLD, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
}

SCENARIO(lone_barrier)
{
	if (rank == 0)
		MPI_Barrier(WORLD);
}
