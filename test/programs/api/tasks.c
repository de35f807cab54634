/*
 * The main thread submits `parent`, which another thread starts 0.1 s later. It works for 0.1 s,
 * and then waits 0.1 s and runs two tasks `child` of 0.05 s inside the wait.
 */
#include <hpcprof.h>
#include <pthread.h>
#include <unistd.h>

static void *worker(void *parent)
{
	hpcprof_task_start(parent);
	usleep(100000);
	hpcprof_wait_begin();
	usleep(100000);
	for (int i = 0; i < 2; i++) {
		struct hpcprof_task child;

		hpcprof_task_submit(&child, "child");
		hpcprof_task_start(&child);
		usleep(50000);
		hpcprof_task_stop(&child);
	}
	hpcprof_wait_end();
	hpcprof_task_stop(parent);
	return NULL;
}

int main(int argc, char **argv)
{
	struct hpcprof_task parent;
	pthread_t thread;

	(void)argv;
	hpcprof_task_submit(&parent, "parent");
	usleep(100000);
	pthread_create(&thread, NULL, worker, &parent);
	pthread_join(thread, NULL);
	if (argc > 1) {
		struct hpcprof_task unfinished;

		hpcprof_task_stop(&parent);
		hpcprof_task_submit(&unfinished, "unfinished");
		hpcprof_task_start(&unfinished);
		usleep(100000);
	}
	return 0;
}
