/*
 * Wall time for one OpenMP task. Usage: cost_tasks COUNT [own]
 *
 * One thread makes empty tasks, and waits after every 16 so that queues stay short. With `own`,
 * every thread makes them and runs each at once.
 */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCH = 16 };

/* Returns whether all of them ran. */
static int run_tasks(long count, int are_queued)
{
	struct {
		_Alignas(64) long count;
	} slots[BATCH] = {0};
	double start = omp_get_wtime();

	for (long i = 0; i < count; i++) {
#pragma omp task firstprivate(i) shared(slots) if (are_queued)
		slots[i % BATCH].count++;
		if (i % BATCH == BATCH - 1) {
#pragma omp taskwait
		}
	}
#pragma omp taskwait
	if (omp_get_thread_num() == 0)
		printf("ns_per_op %.2f\n", (omp_get_wtime() - start) * 1e9 / count);
	for (int i = 0; i < BATCH; i++)
		count -= slots[i].count;
	return count == 0;
}

int main(int argc, char **argv)
{
	long count = argc > 1 ? atol(argv[1]) : 1000000;
	int own = argc > 2, failures = 0;

#pragma omp parallel reduction(+ : failures)
	if (own || omp_get_thread_num() == 0)
		failures += !run_tasks(count, !own);
	return failures;
}
