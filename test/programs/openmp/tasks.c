/* Tasks of four constructs; argv[1] is the argument of the recursive one. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static long fibonacci(int n)
{
	long a, b;

	if (n < 2)
		return n;
#pragma omp task shared(a) /* left */
	a = fibonacci(n - 1);
#pragma omp task shared(b) untied /* right */
	b = fibonacci(n - 2);
#pragma omp taskwait
	return a + b;
}

int main(int argc, char **argv)
{
	int n = argc > 1 ? atoi(argv[1]) : 10, naps = argc > 2 ? 0 : 6;
	long result = 0, sum = 0;

#pragma omp parallel num_threads(2)
#pragma omp single
	{
		result = fibonacci(n);
		for (int i = 0; i < naps; i++) {
#pragma omp task /* nap */
			usleep(30000);
		}
#pragma omp taskloop num_tasks(8) shared(sum) /* loop */
		for (int i = 0; i < 800; i++) {
#pragma omp atomic
			sum += i;
		}
	}
	printf("%ld %ld\n", result, sum);
	return 0;
}
