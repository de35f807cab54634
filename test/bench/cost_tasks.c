/* Cost of one tiny OpenMP task: one thread creates argv[1] tasks, with a taskwait after every 16 so
 * that queues stay short. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BATCH = 16 };
static struct {
	_Alignas(64) long count;
} slot[BATCH];

int main(int argc, char **argv)
{
	long n = argc > 1 ? atol(argv[1]) : 1000000;
	struct timespec t0, t1;

#pragma omp parallel
#pragma omp single
	{
		clock_gettime(CLOCK_MONOTONIC, &t0);
		for (long i = 0; i < n; i++) {
#pragma omp task firstprivate(i)
			slot[i % BATCH].count++;
			if (i % BATCH == BATCH - 1) {
#pragma omp taskwait
			}
		}
#pragma omp taskwait
		clock_gettime(CLOCK_MONOTONIC, &t1);
	}

	long done = 0;
	for (int k = 0; k < BATCH; k++)
		done += slot[k].count;
	double ns = (t1.tv_sec - t0.tv_sec) * 1e9 + (t1.tv_nsec - t0.tv_nsec);
	printf("ns_per_op %.2f\n", ns / n);
	return done != n;
}
