/*
 * Rank 0 works and then sends 1,000 bytes with tag 7 to each other rank, which only waits. With an
 * argument, it sleeps for two minutes first.
 */
#include <mpi.h>
#include <unistd.h>

enum { ROUNDS = 10, TAG = 7 };

static __attribute__((noinline)) void produce(double seconds)
{
	for (double end = MPI_Wtime() + seconds; MPI_Wtime() < end;)
		for (volatile int i = 0; i < 100000; i++)
			;
}

int main(int argc, char **argv)
{
	char message[1000] = {0};
	int rank, size;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	if (rank == 0 && argc > 1)
		sleep(120);
	for (int round = 0; round < ROUNDS; round++) {
		if (rank > 0) {
			MPI_Recv(message, sizeof(message), MPI_CHAR, 0, TAG, MPI_COMM_WORLD,
				 MPI_STATUS_IGNORE);
			continue;
		}
		produce(0.15);
		for (int to = 1; to < size; to++)
			MPI_Send(message, sizeof(message), MPI_CHAR, to, TAG, MPI_COMM_WORLD);
	}
	MPI_Finalize();
	return 0;
}
