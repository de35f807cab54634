/* Cost of an empty OpenMP region of two threads. */
#include <omp.h>
#include <stdio.h>

enum { REGIONS = 100000 };

int main(void)
{
	double start = omp_get_wtime();

	for (int i = 0; i < REGIONS; i++) {
#pragma omp parallel num_threads(2)
		__asm__ volatile("");
	}
	printf("ns_per_op %.2f\n", (omp_get_wtime() - start) * 1e9 / REGIONS);
	return 0;
}
