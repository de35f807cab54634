/* Cost of one function call under -finstrument-functions or -pg: tiny functions nested 3 deep;
 * argv[1] iterations of 3 calls. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static volatile long sink;

/* The store after each call keeps it from becoming a tail call. */
__attribute__((noinline)) void inner(long i)
{
	sink = i;
}
__attribute__((noinline)) void middle(long i)
{
	inner(i);
	sink = i + 1;
}
__attribute__((noinline)) void outer(long i)
{
	middle(i);
	sink = i + 2;
}

int main(int argc, char **argv)
{
	long n = argc > 1 ? atol(argv[1]) : 1000000;
	struct timespec t0, t1;

	clock_gettime(CLOCK_MONOTONIC, &t0);
	for (long i = 0; i < n; i++)
		outer(i);
	clock_gettime(CLOCK_MONOTONIC, &t1);

	double ns = (t1.tv_sec - t0.tv_sec) * 1e9 + (t1.tv_nsec - t0.tv_nsec);
	printf("ns_per_op %.2f\n", ns / (3.0 * n));
	return 0;
}
