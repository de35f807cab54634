/* events.h: what the views of the timeline share. */
#pragma once

#include "analysis/view.h"
#include "model/timeline.h"

/*
 * Gets the messages that `waits` matches and the segments that `critical-path` follows. Matching is
 * costly: if `waits` is built first, it finds the path on its way.
 */
struct timeline_tap {
	void (*message)(void *context, const struct message *message);
	void (*segment)(void *context, const struct path_segment *segment);
	void *context;
	struct critical_path *path; /* may be NULL */
};

/* For each node of the catalog, whether it is inside --region; NULL without one. Free it. */
bool *nodes_in_region(const struct run *run);

static inline bool is_in_region(const bool *in_region, uint32_t node)
{
	return !in_region || (node != NONE && in_region[node]);
}

/* The function that a node's time counts for; inside MPI, the call that the program made. */
uint32_t working_function(const struct catalog *catalog, uint32_t node);

void note_timeline_weaknesses(const struct run *run, struct table *table);
