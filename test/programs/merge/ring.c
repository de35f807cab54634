/* Ten rounds of uneven work, each followed by an exchange around a ring. */
#include <mpi.h>

__attribute__((noinline)) static double work(long steps)
{
	volatile double sum = 0;

	for (long i = 0; i < steps; i++)
		sum += (double)i;
	return sum;
}

int main(int argc, char **argv)
{
	int rank, ranks;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	for (int round = 0; round < 10; round++) {
		double out = work(4000000L * (rank + 1)), in;

		MPI_Sendrecv(&out, 1, MPI_DOUBLE, (rank + 1) % ranks, 0, &in, 1, MPI_DOUBLE,
			     (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	}
	MPI_Finalize();
	return 0;
}
