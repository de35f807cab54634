/* Cost of one cheap MPI call: Irecv+Send+Wait to self, then Allreduce on MPI_COMM_SELF; argv[1]
 * iterations of 4 calls. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	long n = argc > 1 ? atol(argv[1]) : 1000000;
	int rank;
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	double out = 1.0, in = 0.0, sum = 0.0;
	struct timespec t0, t1;

	clock_gettime(CLOCK_MONOTONIC, &t0);
	for (long i = 0; i < n; i++) {
		MPI_Request req;
		MPI_Irecv(&in, 1, MPI_DOUBLE, rank, 0, MPI_COMM_WORLD, &req);
		MPI_Send(&out, 1, MPI_DOUBLE, rank, 0, MPI_COMM_WORLD);
		MPI_Wait(&req, MPI_STATUS_IGNORE);
		MPI_Allreduce(&in, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF);
	}
	clock_gettime(CLOCK_MONOTONIC, &t1);

	double ns = (t1.tv_sec - t0.tv_sec) * 1e9 + (t1.tv_nsec - t0.tv_nsec);
	if (rank == 0)
		printf("ns_per_op %.2f\n", ns / (4.0 * n));
	MPI_Finalize();
	return sum != out;
}
