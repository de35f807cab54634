/*
 * Cost of one tiny OpenMP task. One thread creates argv[1] of them, or with a second argument each
 * thread does. A taskwait after every 16 keeps the queues short.
 */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCH = 16 };

/* Returns whether all of them ran. */
static int run_tasks(long count)
{
	struct {
		_Alignas(64) long count;
	} slots[BATCH] = {0};
	double start = omp_get_wtime();

	for (long i = 0; i < count; i++) {
#pragma omp task firstprivate(i) shared(slots)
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
	int failures = 0;

#pragma omp parallel reduction(+ : failures)
	if (argc > 2 || omp_get_thread_num() == 0)
		failures += !run_tasks(count);
	return failures;
}
