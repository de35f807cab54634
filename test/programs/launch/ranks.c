/* ranks [SCENE]: ten barriers in each rank, and then the scene: abort, crash, hang, spawn or
 * spawn-multiple. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void touch(const char *name, int rank)
{
	char path[64];

	snprintf(path, sizeof(path), "%s.%d", name, rank);
	FILE *file = fopen(path, "w");

	if (file)
		fclose(file);
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "";
	MPI_Comm other;
	int rank, size, value = 0;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	MPI_Comm_get_parent(&other);
	for (int i = 0; i < 10; i++)
		MPI_Barrier(MPI_COMM_WORLD);
	if (rank == 0 && other == MPI_COMM_NULL)
		printf("%d ranks\n", size);
	fflush(stdout);

	if (!strcmp(scene, "spawn"))
		MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other,
			       MPI_ERRCODES_IGNORE);
	if (!strcmp(scene, "spawn-multiple"))
		MPI_Comm_spawn_multiple(2, rank == 1 ? (char *[]){argv[0], argv[0]} : NULL,
					MPI_ARGVS_NULL, (int[]){1, 1},
					(MPI_Info[]){MPI_INFO_NULL, MPI_INFO_NULL}, 1,
					MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
	if (other != MPI_COMM_NULL)
		MPI_Comm_disconnect(&other);
	if (!strcmp(scene, "abort") || !strcmp(scene, "crash") || !strcmp(scene, "hang")) {
		touch("stalled", rank);
		if (rank != 1)
			MPI_Recv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		usleep(200000);
		if (!strcmp(scene, "abort"))
			MPI_Abort(MPI_COMM_WORLD, 7);
		if (!strcmp(scene, "crash"))
			raise(SIGSEGV);
		sleep(200);
	}
	/* Over TCP, MPICH 4.0 may hang in MPI_Finalize unless its last messages have settled. */
	if (getenv("RANKS_SETTLE"))
		usleep(300000);
	MPI_Finalize();
	return 0;
}
