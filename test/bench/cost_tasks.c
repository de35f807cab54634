/*
 * Wall time for one OpenMP task. Usage: cost_tasks COUNT [own]
 *
 * One thread makes empty tasks, and waits after every 16 so that queues stay short. With `own`,
 * every thread makes them and runs each at once.
 */
#include <omp.h>

#include "cost.h"

/* The floor: the program itself reads the clock where a task is made, starts and ends. */
#ifdef READS_CLOCK
#include "runtime/layout/shm.h"
#else
#define clock_ticks() (void)0
#endif

enum { BATCH = 16 };

/* Returns whether all of them ran. */
static int run_tasks(long count, int are_queued)
{
	/* uftrace crashes in a function that aligns its stack. */
	struct {
		long count, padding[15];
	} slots[BATCH] = {0};

	for (long i = 0; i < count; i++) {
		clock_ticks();
#pragma omp task firstprivate(i) shared(slots) if (are_queued)
		{
			clock_ticks();
			slots[i % BATCH].count++;
			clock_ticks();
		}
		if (i % BATCH == BATCH - 1) {
#pragma omp taskwait
		}
	}
#pragma omp taskwait
	for (int i = 0; i < BATCH; i++)
		count -= slots[i].count;
	return count == 0;
}

static int own, failures;

static void run_team(long count)
{
#pragma omp parallel reduction(+ : failures)
	if (own || omp_get_thread_num() == 0)
		failures += !run_tasks(count, !own);
}

int main(int argc, char **argv)
{
	own = argc > 2;
	report_cost(0, run_team, argc > 1 ? atol(argv[1]) : 1000000, 1);
	return failures;
}
