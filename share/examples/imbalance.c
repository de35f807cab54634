/*
 * imbalance.c: an MPI program with a fault to find. It sums the energy of every pair of particles.
 *
 *   mpicc -O2 -g -o imbalance imbalance.c -lm
 *   hpcprof run mpirun -np 2 ./imbalance
 *   hpcprof run mpirun -np 2 ./imbalance --cyclic
 *
 * Each rank gets the same number of particles, which looks fair. But a particle pairs only with
 * those after it, so the first rank has the most pairs and the others wait for it. With --cyclic
 * the particles are dealt out in turn, as cards are.
 */
#include <math.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { PARTICLES = 6000, STEPS = 40 };

static struct particle {
	double x, y, z;
} particles[PARTICLES];

static void move_particles(int step)
{
	for (int i = 0; i < PARTICLES; i++)
		particles[i] = (struct particle){cos(i + 0.01 * step), sin(0.7 * i), 0.001 * i};
}

static double pair_energy(int first, int end, int stride)
{
	double energy = 0;

	for (int i = first; i < end; i += stride) {
		for (int j = i + 1; j < PARTICLES; j++) {
			double dx = particles[i].x - particles[j].x;
			double dy = particles[i].y - particles[j].y;
			double dz = particles[i].z - particles[j].z;

			energy += 1 / sqrt(dx * dx + dy * dy + dz * dz);
		}
	}
	return energy;
}

static double total_energy(int rank, int ranks, bool cyclic)
{
	int first = PARTICLES * rank / ranks, end = PARTICLES * (rank + 1) / ranks;
	double mine = cyclic ? pair_energy(rank, PARTICLES, ranks) : pair_energy(first, end, 1);
	double total;

	MPI_Allreduce(&mine, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
	return total;
}

int main(int argc, char **argv)
{
	int rank, ranks;
	double energy = 0;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);

	bool cyclic = argc > 1 && strcmp(argv[1], "--cyclic") == 0;
	double start = MPI_Wtime();

	for (int step = 0; step < STEPS; step++) {
		move_particles(step);
		energy += total_energy(rank, ranks, cyclic);
	}
	if (rank == 0)
		printf("mean energy %.6e, in %.2f s\n", energy / STEPS, MPI_Wtime() - start);
	MPI_Finalize();
	return 0;
}
