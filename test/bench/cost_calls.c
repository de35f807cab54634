/* Cost of one function call under -finstrument-functions or -pg: tiny functions nested 3 deep;
 * argv[1] iterations of 3 calls. */
#include "cost.h"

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

static void call(long iterations)
{
	for (long i = 0; i < iterations; i++)
		outer(i);
}

int main(int argc, char **argv)
{
	report_cost(0, call, argc > 1 ? atol(argv[1]) : 1000000, 3);
	return 0;
}
