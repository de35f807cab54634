/* Cost of one cheap MPI call: Irecv+Send+Wait to self, then Allreduce on MPI_COMM_SELF; argv[1]
 * iterations of 4 calls. */
#include <mpi.h>

#include "cost.h"

static int rank;
static double out = 1, in, sum;

static void talk_to_self(long iterations)
{
	for (long i = 0; i < iterations; i++) {
		MPI_Request request;

		MPI_Irecv(&in, 1, MPI_DOUBLE, rank, 0, MPI_COMM_WORLD, &request);
		MPI_Send(&out, 1, MPI_DOUBLE, rank, 0, MPI_COMM_WORLD);
		MPI_Wait(&request, MPI_STATUS_IGNORE);
		MPI_Allreduce(&in, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF);
	}
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	report_cost(rank, talk_to_self, argc > 1 ? atol(argv[1]) : 1000000, 4);
	MPI_Finalize();
	return sum != out;
}
