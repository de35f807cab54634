/* parallel.h: spreads work over the cores that this process may use. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

struct parallel_job {
	size_t count;
	void *context;
	/* Runs on any thread, several at once. */
	int (*produce)(void *context, size_t index, void **result, struct error *err);
	/* Runs on any thread, for one result at a time, in order, and owns it. May be NULL. */
	int (*consume)(void *context, size_t index, void *result, struct error *err);
	/* Frees a result that a failure left unconsumed. May be NULL. */
	void (*discard)(void *result);
	const char *activity; /* shown as progress on a terminal, unless NULL */
};

/* Holds two results per thread at most. Fails with the error of the lowest index that failed. */
int parallel_run(const struct parallel_job *job, struct error *err);

size_t parallel_cores(void);

/* Starts a thread that takes no signal. False if it cannot be started. */
bool parallel_start_thread(pthread_t *thread, void *(*body)(void *), void *context);
