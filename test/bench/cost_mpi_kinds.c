/*
 * The cost of cheap MPI calls under other conditions than those of cost_mpi.c.
 * Usage: cost_mpi_kinds threads|outstanding|test|pingpong ITERATIONS
 */
#include <mpi.h>
#include <pthread.h>
#include <string.h>

#include "cost.h"

enum { THREADS = 2, OUTSTANDING = 10000 };

static const char *kind;
static long iterations;
static MPI_Comm comms[THREADS];
static MPI_Request pending[OUTSTANDING];

/* Four calls an iteration. */
static void *talk_to_self(void *comm_pointer)
{
	MPI_Comm comm = *(MPI_Comm *)comm_pointer;
	double out = 1, in, sum;

	for (long i = 0; i < iterations; i++) {
		MPI_Request request;

		MPI_Irecv(&in, 1, MPI_DOUBLE, 0, 0, comm, &request);
		MPI_Send(&out, 1, MPI_DOUBLE, 0, 0, comm);
		MPI_Wait(&request, MPI_STATUS_IGNORE);
		MPI_Allreduce(&in, &sum, 1, MPI_DOUBLE, MPI_SUM, comm);
	}
	return NULL;
}

static void talk_in_threads(void)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, talk_to_self, &comms[i]);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void ping_pong(void)
{
	int rank, ball = 0;

	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (long i = 0; i < 2 * iterations; i++) {
		if (i % 2 == rank)
			MPI_Send(&ball, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
		else
			MPI_Recv(&ball, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	}
}

static void loop(long count)
{
	int done;

	iterations = count;
	if (!strcmp(kind, "threads"))
		talk_in_threads();
	else if (!strcmp(kind, "outstanding"))
		talk_to_self(comms);
	else if (!strcmp(kind, "pingpong"))
		ping_pong();
	else
		for (long i = 0; i < count; i++)
			MPI_Test(pending, &done, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
	static int slots[OUTSTANDING];

	if (argc != 3)
		return 2;
	kind = argv[1];

	int threads = !strcmp(kind, "threads"), tests = !strcmp(kind, "test");
	int pending_count = !strcmp(kind, "outstanding") ? OUTSTANDING : tests;
	int level, rank;

	MPI_Init_thread(&argc, &argv, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int i = 0; i < THREADS; i++)
		MPI_Comm_dup(MPI_COMM_SELF, &comms[i]);
	for (int i = 0; i < pending_count; i++)
		MPI_Irecv(&slots[i], 1, MPI_INT, 0, 1, comms[1], &pending[i]);
	MPI_Barrier(MPI_COMM_WORLD);
	report_cost(rank, loop, atol(argv[2]), tests ? 1 : !strcmp(kind, "pingpong") ? 2 : 4);
	for (int i = 0; i < pending_count; i++)
		MPI_Send(&rank, 1, MPI_INT, 0, 1, comms[1]);
	MPI_Waitall(pending_count, pending, MPI_STATUSES_IGNORE);
	return MPI_Finalize();
}
