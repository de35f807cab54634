/* A serial part, then a region in which thread 1 works three times as long as thread 0. */
#include <hpcprof.h>
#include <omp.h>
#include <stdlib.h>

#include "../instrument/spin.h"

KEPT void prepare(double duration)
{
	spin(duration);
}

KEPT void compute(double duration)
{
	spin(duration);
}

KEPT void solve(double more)
{
#pragma omp parallel num_threads(2) /* uneven */
	compute(0.02 + more * omp_get_thread_num());
	__asm__ volatile("");
}

int main(int argc, char **argv)
{
	double serial = argc > 1 ? atof(argv[1]) : 0.2, more = argc > 2 ? atof(argv[2]) : 0.04;

	prepare(serial);
	hpcprof_region_begin("solver");
	for (int i = 0; i < 5; i++)
		solve(more);
	hpcprof_region_end("solver");
	prepare(serial);
	return 0;
}
