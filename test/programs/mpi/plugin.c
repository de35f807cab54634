/* For loader.c. With -DSTUB it brings an MPI of its own that does next to nothing;
 * with -DUNKNOWN as well, that has the looks of a real one. */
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

#ifdef UNKNOWN
int PMPI_Comm_size(void)
{
	return 1;
}
#endif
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
