/* cost_switches [FLOOR HZ]: eight threads that work for some microseconds, then sleep at a barrier.
 */
#include <pthread.h>
#include <stdio.h>

#include "floors.h"

enum { THREADS = 8, STEPS = 8000, ROUNDS = 5000 };

static pthread_barrier_t barrier;

static void *take_steps(void *floor_arguments)
{
	char **floor = floor_arguments;

	if (floor && start_floor(floor[0], floor[1]))
		_exit(1);
	for (int step = 0; step < STEPS; step++) {
		for (volatile int i = 0; i < ROUNDS; i++)
			;
		pthread_barrier_wait(&barrier);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	pthread_t threads[THREADS];

	pthread_barrier_init(&barrier, NULL, THREADS);
	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, take_steps, argc > 2 ? argv + 1 : NULL))
			return 1;
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	printf("ns_per_op %.0f\n",
	       (double)(clock_ns(CLOCK_MONOTONIC) - start_ns) / (THREADS * STEPS));
	return 0;
}
