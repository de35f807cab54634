/* A library that works while the loader starts it. Creating a thread has sampling begin first. */
#include <pthread.h>

#include "work.h"

WORKER(early_work)

static void *return_at_once(void *unused)
{
	return unused;
}

static __attribute__((constructor)) void start(void)
{
	pthread_t thread;

	CHECK(pthread_create(&thread, NULL, return_at_once, NULL) == 0);
	pthread_join(thread, NULL);
	early_work(200);
}
