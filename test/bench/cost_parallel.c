/* Cost of an empty OpenMP region of two threads. Usage: cost_parallel COUNT */
#include "cost.h"

static void open_regions(long count)
{
	for (long i = 0; i < count; i++) {
#pragma omp parallel num_threads(2)
		__asm__ volatile("");
	}
}

int main(int argc, char **argv)
{
	report_cost(0, open_regions, argc > 1 ? atol(argv[1]) : 100000, 1);
	return 0;
}
