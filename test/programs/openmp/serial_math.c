/* A serial part that spends nearly all of its time in libm, then a short region. */
#include <math.h>

static volatile double sink;

__attribute__((noinline)) static void tabulate(void)
{
	for (int i = 0; i < 5000000; i++)
		sink = pow(sin(i), 3); /* in libm */
}

int main(void)
{
	tabulate();
#pragma omp parallel num_threads(2)
	sink = 0;
	return 0;
}
