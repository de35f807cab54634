/* For loader.c. With -DSTUB it brings an MPI of its own that does next to nothing. */
#include <stdio.h>

#ifdef STUB
enum { MPI_COMM_WORLD = 5 };
static int barriers;

int MPI_Init(int *argc, char ***argv)
{
	return argc || argv;
}

int MPI_Barrier(int comm)
{
	return barriers += comm;
}

int MPI_Finalize(void)
{
	return 0;
}
#else
#include <mpi.h>
#endif

void work(void)
{
	int sum = 0;

	MPI_Init(NULL, NULL);
	for (int i = 0; i < 3; i++)
		sum += MPI_Barrier(MPI_COMM_WORLD);
	MPI_Finalize();
	printf("%d\n", sum);
}
