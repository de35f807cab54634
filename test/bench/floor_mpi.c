/* The least that times the calls of cost_mpi.c: wrappers that only read the clock around each. */
#include <mpi.h>

#include "runtime/layout/shm.h"

static volatile uint64_t total_ticks;

#define TIMED(call) \
	uint64_t start = clock_ticks(); \
	int result = call; \
\
	total_ticks += clock_ticks() - start; \
	return result

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
	      MPI_Request *request)
{
	TIMED(PMPI_Irecv(buf, count, datatype, source, tag, comm, request));
}

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
	TIMED(PMPI_Send(buf, count, datatype, dest, tag, comm));
}

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
	TIMED(PMPI_Wait(request, status));
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
		  MPI_Comm comm)
{
	TIMED(PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm));
}
