/* cost_lammps TURNS [FLOOR HZ]: runs in.melt in LAMMPS's library, and times some steps a turn. */
#include <mpi.h>

#include "floors.h"
#include "turns.h"

void *lammps_open_no_mpi(int argc, char **argv, void **handle);
void lammps_file(void *lammps, const char *path);
char *lammps_command(void *lammps, const char *command);

/* As short as turns.h allows, as the machine's speed changes within tens of milliseconds. */
static double turn(void)
{
	static char *options[] = {"lmp", "-log", "none", "-screen", "none"};
	static void *lammps;

	if (!lammps) {
		lammps = lammps_open_no_mpi(sizeof(options) / sizeof(*options), options, NULL);
		lammps_file(lammps, "in.melt");
	}
	MPI_Barrier(MPI_COMM_WORLD);

	double start = MPI_Wtime();

	lammps_command(lammps, "run 60 pre no post no");
	MPI_Barrier(MPI_COMM_WORLD);
	return MPI_Wtime() - start;
}

int main(int argc, char **argv)
{
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (argc < 2 || (argc > 3 && start_floor(argv[2], argv[3])))
		return 1;
	take_turns(rank, (int)strtol(argv[1], NULL, 10), turn);
	return MPI_Finalize();
}
