/*
 * crew.h: workers that meet in a hidden folder beside the output, and know nothing else of each
 * other.
 *
 * Each rewrites a file every second while it lives, and leaves a report when it is done. The
 * first worker leads: it collects the reports, and ends the merge by removing the folder.
 */
#pragma once

#include <pthread.h>

#include "format/merge.h"

struct crew {
	const struct merge_options *options;
	char *folder;
	/* Reports carry the leader's token, so that those left by a killed attempt do not count. */
	char token[sizeof("0123456789abcdef")];
	char *report; /* this worker's, once it is done */
	pthread_t heart;
	pthread_mutex_t lock;
	pthread_cond_t stopping;
	bool beats, stopped;
};

/* Leave the crew in any case. A single worker only gets the folder. */
int crew_join(struct crew *crew, const struct merge_options *options, struct error *err);
/* The path of one of a worker's files. The caller frees it. */
char *crew_path(const struct crew *crew, const char *kind, size_t worker);

/* For the leader: waits for the worker's report, which the caller frees. NULL if it failed or died.
 */
char *crew_collect(struct crew *crew, size_t worker, struct error *err);

/*
 * Any worker but the leader gives its report, or its error if status is -1, and waits for the
 * leader's verdict. The leader gives that verdict. Returns how the merge as a whole ended.
 */
int crew_leave(struct crew *crew, int status, const char *report, struct error *err);
