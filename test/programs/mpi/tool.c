/* Another MPI tool: it counts sends, and makes MPI calls of its own. */
#include <mpi.h>
#include <stdio.h>

static int sends;

int MPI_Send(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm)
{
	int result = PMPI_Send(buffer, count, type, to, tag, comm);

	sends++;
	PMPI_Barrier(MPI_COMM_SELF);
	return result;
}

int MPI_Finalize(void)
{
	int total;

	PMPI_Allreduce(&sends, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	printf("the tool saw %d sends\n", total);
	return PMPI_Finalize();
}
