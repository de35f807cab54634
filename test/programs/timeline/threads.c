/* OpenMP work whose critical path is known: serial_work, then thread 1's slow_work, then a task. */
#include <omp.h>

#include "work.h"

WORK(serial_work)
WORK(slow_work)
WORK(side_work)
WORK(task_work)

int main(void)
{
	serial_work(0.1);
#pragma omp parallel num_threads(2)
	{
		if (omp_get_thread_num() == 1)
			slow_work(0.3);
		else
			side_work(0.03);
	}
#pragma omp parallel num_threads(2)
#pragma omp single
	for (int i = 0; i < 10; i++) {
#pragma omp task
		task_work(0.01);
#pragma omp taskwait
	}
	return 0;
}
