/* match.h: finds which calls of a job belong together, and which waited for which. */
#pragma once

#include "model/timeline/steps.h"

/* Any function may be NULL. Calls name their processes by their indexes in the job. */
struct stream_handlers {
	void (*message)(void *context, const struct message *message);
	void (*waits)(void *context, struct wait *waits, size_t count); /* it may change them */
	/* The calls of all the members of a blocking collective in which each needs the others. */
	void (*gathering)(void *context, const struct call *calls, size_t count);
	/* At least the events that `wishes` names, without their depths and actions. */
	void (*event)(void *context, const struct event *event, const struct call *call);
	struct step_wishes wishes;
	void *context;
};

/* Matches the processes of one repeat. */
int stream_match(const struct process_set *job, uint64_t repeat,
		 const struct stream_handlers *handlers, struct error *err);
