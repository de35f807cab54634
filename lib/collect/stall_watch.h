/*
 * stall_watch.h: when a rank that stands still must be written ahead of its next checkpoint.
 *
 * Only what can change a verdict of `report --view hang` is worth a write. A wait in MPI may be
 * part of a deadlock, however often the rank has waited before. Work outside MPI is suspect only
 * once it lasts much longer than any before, so a job with long and even steps is written no more
 * often.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* How a rank stands at one moment. */
struct standstill {
	int64_t idle_ns; /* since its last progress */
	uint32_t waiters; /* threads that are in MPI, or polling */
};

/* All zeros at first. */
struct stall_watch {
	struct standstill seen; /* at the last look */
	struct standstill written; /* set by each checkpoint; zeros after progress */
	int64_t settled_ns; /* the idle time at which the waiters last changed */
	int64_t longest_idle_ns; /* that progress ended */
};

/* Both return whether to write the profile now. The first is for when the rank has moved on. */
bool stall_watch_progress(struct stall_watch *watch);
bool stall_watch_look(struct stall_watch *watch, struct standstill now);
