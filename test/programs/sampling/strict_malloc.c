/* Aborts if anything allocates while a thread only computes, from the thread's first instruction.
 */
#include <pthread.h>

#include "work.h"

WORKER(work)

void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *old, size_t bytes);

static __thread volatile int allowed;

static void check_allowed(void)
{
	if (!allowed)
		abort();
}

static volatile int strict;

void *malloc(size_t bytes)
{
	if (strict)
		check_allowed();
	return __libc_malloc(bytes);
}

void *calloc(size_t count, size_t bytes)
{
	if (strict)
		check_allowed();
	return __libc_calloc(count, bytes);
}

void *realloc(void *old, size_t bytes)
{
	if (strict)
		check_allowed();
	return __libc_realloc(old, bytes);
}

static void *compute(void *unused)
{
	work(100);
	return unused;
}

int main(void)
{
	strict = 1;
	for (int i = 0; i < 3; i++) {
		pthread_t thread;

		allowed = 1;
		CHECK(pthread_create(&thread, NULL, compute, NULL) == 0);
		allowed = 0;
		work(50);
		pthread_join(thread, NULL);
	}
	strict = 0;
	return puts("done") < 0;
}
