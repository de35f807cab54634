/* MPI calls inside instrumented functions, one of which is small enough to be throttled. */
#include <mpi.h>

__attribute__((noinline)) void agree(int round)
{
	int sum;

	if (round % 1000 == 0)
		MPI_Allreduce(&round, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_SELF);
}

__attribute__((noinline)) void meet(void)
{
	MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	for (int i = 0; i < 5; i++)
		meet();
	for (int i = 0; i < 200000; i++)
		agree(i);
	MPI_Finalize();
	return 0;
}
