/* Programs whose figures in each view follow from their text. Most need three ranks. */
#include "scenario.h"

static char sent[4096], received[4096];

/* Rank R sends R + 1 messages of 100 bytes to the next, and rank 0 an empty one to rank 2. */
static __attribute__((noinline)) void pass_on(void)
{
	int previous = (rank + ranks - 1) % ranks;

	for (int i = 0; i <= rank; i++)
		MPI_Send(sent, 100, MPI_BYTE, (rank + 1) % ranks, 0, WORLD); /* to the next */
	for (int i = 0; i <= previous; i++)
		MPI_Recv(received, 4096, MPI_BYTE, previous, 0, WORLD, MPI_STATUS_IGNORE);
	if (rank == 0)
		MPI_Send(sent, 0, MPI_BYTE, 2, 1, WORLD); /* the empty one */
	if (rank == 2)
		MPI_Recv(received, 0, MPI_BYTE, 0, 1, WORLD, MPI_STATUS_IGNORE);
}

SCENARIO(ring)
{
	MPI_Comm half;

	pass_on();
	MPI_Comm_split(WORLD, rank % 2, rank, &half);
	MPI_Comm_set_name(half, rank % 2 ? "odd" : "even");
	for (int i = 0; i < 5; i++)
		MPI_Allreduce(sent, received, 16, MPI_INT, MPI_SUM, half);
	MPI_Barrier(WORLD);
	MPI_Barrier(WORLD);
}

/* Rank 1 is away four times as long as the others. */
SCENARIO(uneven)
{
	for (int i = 0; i < 4; i++) {
		usleep(rank == 1 ? 400000 : 100000);
		MPI_Barrier(WORLD); /* after uneven work */
	}
}

SCENARIO(uneven_on_two_lines)
{
	if (rank == 1) {
		usleep(800000);
		MPI_Barrier(WORLD);
		usleep(1);
	} else {
		MPI_Barrier(WORLD);
	}
}

/* The root waits, and of the two that do not, only rank 2 is late. */
SCENARIO(late_for_reduce)
{
	if (rank == 2)
		usleep(800000);
	MPI_Reduce(sent, received, 1, MPI_INT, MPI_SUM, 0, WORLD);
}

SCENARIO(uneven_halo)
{
	for (int i = 0; i < 4; i++) {
		usleep(rank == 1 ? 250000 : 50000);
		MPI_Sendrecv(sent, 8, MPI_BYTE, 1 - rank, 0, received, 8, MPI_BYTE, 1 - rank, 0,
			     WORLD, MPI_STATUS_IGNORE);
	}
}

SCENARIO(even)
{
	for (int i = 0; i < 4; i++) {
		usleep(200000);
		MPI_Sendrecv(sent, 4096, MPI_BYTE, (rank + 1) % ranks, 0, received, 4096, MPI_BYTE,
			     (rank + ranks - 1) % ranks, 0, WORLD, MPI_STATUS_IGNORE);
		MPI_Barrier(WORLD);
	}
}

SCENARIO(flood)
{
	for (int i = 0; i < 200000; i++) {
		if (rank == 0)
			MPI_Send(sent, 8, MPI_BYTE, 1, 0, WORLD); /* tiny */
		else if (rank == 1)
			MPI_Recv(received, 8, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
	}
}

SCENARIO(to_self)
{
	for (int i = 0; i < 500; i++)
		MPI_Sendrecv(sent, 4096, MPI_BYTE, rank, 0, received, 4096, MPI_BYTE, rank, 0,
			     WORLD, MPI_STATUS_IGNORE);
}

SCENARIO(spins_on_test)
{
	MPI_Request request;

	if (rank == 1) {
		usleep(1200000);
		MPI_Send(sent, 1, MPI_BYTE, 0, 0, WORLD);
	} else if (rank == 0) {
		MPI_Irecv(received, 1, MPI_BYTE, 1, 0, WORLD, &request);
		for (int done = 0; !done;)
			MPI_Test(&request, &done, MPI_STATUS_IGNORE); /* spinning */
	}
}

SCENARIO(never_received)
{
	for (int i = 0; rank == 0 && i < 3; i++)
		MPI_Send(sent, 4, MPI_BYTE, 1, i, WORLD); /* two are not received */
	if (rank == 1)
		MPI_Recv(received, 4, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
	MPI_Barrier(WORLD);
}

SCENARIO(lone_broadcast)
{
	MPI_Comm copy;

	MPI_Comm_dup(WORLD, &copy);
	if (rank == 0)
		MPI_Bcast(sent, 1, MPI_BYTE, 0, copy); /* by the root alone */
	MPI_Barrier(WORLD);
}

SCENARIO(crowded)
{
	for (double end = MPI_Wtime() + 0.5; MPI_Wtime() < end;)
		continue;
}
