/* A library that brings its OpenMP runtime with it, for a program that has none. */
#include <omp.h>

int count_threads(void)
{
	int sum = 0;

#pragma omp parallel num_threads(3) reduction(+ : sum)
	{
		sum += omp_get_thread_num() + 1;
#pragma omp barrier
	}
	return sum;
}
