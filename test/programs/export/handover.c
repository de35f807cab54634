/* Runs tasks whose kind, and a region whose name, is the argument. One thread submits, one runs. */
#include <hpcprof.h>
#include <pthread.h>

enum { TASKS = 5 };

static void *work(void *tasks)
{
	for (int i = 0; i < TASKS; i++) {
		hpcprof_task_start((struct hpcprof_task *)tasks + i);
		usleep(10000);
		hpcprof_task_stop((struct hpcprof_task *)tasks + i);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	struct hpcprof_task tasks[TASKS];
	pthread_t worker;

	if (argc != 2)
		return 2;
	hpcprof_region_begin(argv[1]);
	for (int i = 0; i < TASKS; i++)
		hpcprof_task_submit(&tasks[i], argv[1]);
	pthread_create(&worker, NULL, work, tasks);
	pthread_join(worker, NULL);
	hpcprof_region_end(argv[1]);
	return 0;
}
