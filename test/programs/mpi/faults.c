/* Wasteful and erroneous uses of MPI that still end. Two ranks. */
#include <setjmp.h>
#include <time.h>

#include "scenario.h"

static double values[1000];

SCENARIO(one_by_one)
{
	for (int i = 0; i < 1000; i++) {
		if (rank == 0)
			MPI_Send(&values[i], 1, MPI_DOUBLE, 1, 0, WORLD);
		else
			MPI_Recv(&values[i], 1, MPI_DOUBLE, 0, 0, WORLD, MPI_STATUS_IGNORE);
	}
}

SCENARIO(polling)
{
	int found;

	for (int i = 0; i < 1000; i++)
		MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &found, MPI_STATUS_IGNORE);
}

SCENARIO(forgotten)
{
	MPI_Request kept, lost;

	if (rank == 0) {
		MPI_Isend(values, 1, MPI_DOUBLE, 1, 0, WORLD, &kept);
		MPI_Ibsend(values, 0, MPI_DOUBLE, MPI_PROC_NULL, 0, WORLD, &lost);
		MPI_Wait(&kept, MPI_STATUS_IGNORE);
		MPI_Send(values, 1, MPI_DOUBLE, 1, 7, WORLD);
	} else {
		MPI_Irecv(values, 1, MPI_DOUBLE, 0, 0, WORLD, &lost);
	}
	MPI_Barrier(WORLD);
}

SCENARIO(errors)
{
	MPI_Request requests[2];

	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
	CHECK(MPI_Send(values, 1, MPI_DOUBLE, 99, 0, WORLD));
	CHECK(MPI_Ssend(values, 1, MPI_DATATYPE_NULL, 0, 0, WORLD));
	if (rank == 0) {
		MPI_Rsend(values, 0, MPI_DOUBLE, MPI_PROC_NULL, 0, WORLD);
		MPI_Send(values, 1, MPI_DOUBLE, 1, 0, WORLD);
		MPI_Send(values, 5, MPI_DOUBLE, 1, 1, WORLD);
		MPI_Barrier(WORLD);
	} else {
		MPI_Barrier(WORLD);
		MPI_Irecv(values, 1, MPI_DOUBLE, 0, 0, WORLD, &requests[0]);
		MPI_Irecv(values + 1, 1, MPI_DOUBLE, 0, 1, WORLD, &requests[1]);
		CHECK(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
	}
}

static jmp_buf recovery;

static void jump_out(MPI_Comm *comm, int *error, ...)
{
	(void)comm;
	longjmp(recovery, *error);
}

SCENARIO(handler_jumps)
{
	MPI_Errhandler handler;

	MPI_Comm_create_errhandler(jump_out, &handler);
	MPI_Comm_set_errhandler(WORLD, handler);
	if (!setjmp(recovery))
		MPI_Send(values, 1, MPI_DOUBLE, 99, 0, WORLD);
	for (int i = 0; i < 5; i++)
		MPI_Barrier(WORLD);
}

/* Small enough to be sent without waiting, so that it ends. */
SCENARIO(two_roots)
{
	MPI_Bcast(values, 1, MPI_DOUBLE, rank, WORLD);
}

SCENARIO(no_finalize)
{
	MPI_Barrier(WORLD);
	exit(0);
}

static void work_for_cpu_time(double seconds)
{
	for (clock_t end = clock() + (clock_t)(seconds * CLOCKS_PER_SEC); clock() < end;)
		for (volatile int i = 0; i < 100000; i++)
			continue;
}

SCENARIO(works_without_finalize)
{
	work_for_cpu_time(0.4);
	exit(0);
}

SCENARIO(works_after_finalize)
{
	MPI_Finalize();
	work_for_cpu_time(0.4);
	exit(0);
}

SCENARIO(aborts)
{
	MPI_Barrier(WORLD);
	if (rank == 1)
		MPI_Abort(WORLD, 7);
	MPI_Barrier(WORLD);
}
