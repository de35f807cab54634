/* Many threads that share a fixed amount of work: argv[1] threads. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

enum { MOST_THREADS = 1024, STEPS = 2000000000 };

static volatile uint64_t sink;

static void *work(void *steps)
{
	uint64_t x = 1;

	for (long i = *(const long *)steps; i; i--)
		x = (x ^ (x >> 29)) * 0x9e3779b97f4a7c15u + 1;
	sink = x;
	return NULL;
}

int main(int argc, char **argv)
{
	static pthread_t threads[MOST_THREADS];
	long count = argc > 1 ? strtol(argv[1], NULL, 10) : 256;

	if (count < 1 || count > MOST_THREADS)
		return 1;
	long steps = STEPS / count;

	for (long i = 0; i < count; i++)
		if (pthread_create(&threads[i], NULL, work, &steps) != 0)
			return 1;
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
