/* Cost of a region (begin and end) or of a task (submit, start and stop), as argv[1] says: argv[2]
 * of them on each of argv[3] threads. `clock` gives the floor: one reading of the counter. */
#include <hpcprof.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include "runtime/layout/shm.h"

enum { MOST_THREADS = 256 };

static const char *what;
static long count;

/* By the thread's CPU time, so that more threads than cores give the same figure. */
static void *loop(void *ns_per_op)
{
	struct hpcprof_task task;
	struct timespec start, end;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	for (long i = 0; *what == 'r' && i < count; i += 2) {
		hpcprof_region_begin("time step");
		hpcprof_region_begin("solve");
		hpcprof_region_end("solve");
		hpcprof_region_end("time step");
	}
	for (long i = 0; *what == 't' && i < count; i++) {
		hpcprof_task_submit(&task, "multiply");
		hpcprof_task_start(&task);
		hpcprof_task_stop(&task);
	}
	for (long i = 0; *what == 'c' && i < count; i++)
		clock_ticks();
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
	*(double *)ns_per_op =
		((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / count;
	return NULL;
}

int main(int argc, char **argv)
{
	int threads = argc > 3 ? atoi(argv[3]) : 1;
	pthread_t ids[MOST_THREADS];
	double costs[MOST_THREADS], sum = 0;

	if (argc < 3 || threads > MOST_THREADS)
		return 2;
	what = argv[1];
	count = atol(argv[2]);
	for (int i = 0; i < threads; i++)
		pthread_create(&ids[i], NULL, loop, &costs[i]);
	for (int i = 0; i < threads; i++) {
		pthread_join(ids[i], NULL);
		sum += costs[i];
	}
	printf("ns_per_op %.2f\n", sum / threads);
	return 0;
}
