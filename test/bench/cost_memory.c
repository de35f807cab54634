/*
 * cost_memory THREADS DEPTH: works in that many threads, on random call paths of that depth. Then
 * prints its peak memory; under hpcprof, with that of its parent, the collector.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"

static pthread_barrier_t all_worked;
static long depth, work_ns;

static void (*const steps[4])(long levels, unsigned long choices);

#define STEP(name, turns) \
	static __attribute__((noinline)) void name(long levels, unsigned long choices) \
	{ \
		if (levels) \
			steps[choices % 4](levels - 1, choices / 4); \
		for (int i = 0; i < (levels ? 1 : (turns)); i++) \
			__asm__ volatile(""); \
	}
STEP(north, 3000)
STEP(south, 3001)
STEP(east, 3002)
STEP(west, 3003)

static void (*const steps[4])(long levels, unsigned long choices) = {north, south, east, west};

static void *work(void *unused)
{
	for (unsigned long choices = 1; clock_ns(CLOCK_THREAD_CPUTIME_ID) < work_ns;)
		for (int i = 0; i < 100; i++)
			north(depth, (choices = choices * 6364136223846793005 + 1) >> 16);
	pthread_barrier_wait(&all_worked);
	return unused;
}

static long status_bytes(pid_t pid, const char *label)
{
	char text[256];
	long bytes = 0;

	snprintf(text, sizeof(text), "/proc/%d/status", pid);

	FILE *status = fopen(text, "r");

	while (status && fgets(text, sizeof(text), status))
		if (!strncmp(text, label, strlen(label)))
			bytes = strtol(text + strlen(label), NULL, 10) * 1024;
	if (status)
		fclose(status);
	return bytes;
}

int main(int argc, char **argv)
{
	long threads = argc > 2 ? strtol(argv[1], NULL, 10) : 1;
	pthread_t thread;

	depth = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	work_ns = 2 * NS_PER_SECOND / threads;
	pthread_barrier_init(&all_worked, NULL, threads);
	for (long i = 1; i < threads; i++)
		pthread_create(&thread, NULL, work, NULL);
	work(NULL);
	sleep(1); /* for a checkpoint */

	long bytes = status_bytes(getpid(), "VmHWM:");

	if (getenv("HPCPROF_COLLECTOR"))
		bytes += status_bytes(getppid(), "VmHWM:") - status_bytes(getppid(), "RssShmem:");
	printf("peak_bytes %ld\n", bytes);
	return 0;
}
