/*
 * steps.h: all that matching needs of a job's events, in time order.
 *
 * To merge thousands of processes event by event is to miss the cache at each. So time is cut into
 * slices: a stretch of each process is read and boiled down to steps, and those are sorted. One
 * core reads a slice while another matches the one before. The pairing itself would do without that
 * order, but which samples explain a wait would then depend on how the slices fell.
 */
#pragma once

#include "model/timeline/stream.h"
#include "model/timeline/time_order.h"

/* These follow the kinds of action, which are kinds of step too. */
enum step_kind {
	STEP_RECEIVE =
		ACTION_KINDS, /* a blocking ACTION_POST and its ACTION_RECEIVED, no wildcard */
	STEP_UNSEEN, /* EVENT_UNSEEN: the duration is the count, and `request` the kind of action */
	STEP_LOST, /* EVENT_LOST */
	STEP_EVENT, /* an event that was asked for */
};

/* Whom a message is from or to. In a collective: the root, and how many take part. */
struct envelope {
	uint64_t comm;
	int32_t peer, tag;
};

/* One action of a call, in one cache line. A call's steps lie side by side. */
struct step {
	struct call call;
	union {
		struct {
			struct envelope envelope;
			uint64_t request;
		};
		struct {
			int64_t submit_ns;
			uint32_t submit_thread, action_count;
			uint8_t kind, flags;
		} event;
	};
	uint8_t kind;
	bool has_more; /* the next step is of the same call */
	uint16_t high_bytes;
	uint32_t low_bytes;
};

static inline uint64_t step_bytes(const struct step *step)
{
	return (uint64_t)step->high_bytes << 32 | step->low_bytes;
}

struct slice {
	const struct step *steps;
	struct time_order order; /* of its calls' first steps, by time and then by process */
};

/* Which events are steps themselves. Unfinished spans always are, and so is the next MPI call. */
struct step_wishes {
	bool samples;
	bool teamwork; /* each thread's first event, and its parallel regions, tasks and waits */
};

struct step_reader;

/* Reads the processes of one repeat. Their timelines' facts are then known. NULL on an error. */
struct step_reader *steps_open(const struct process_set *job, uint64_t repeat,
			       struct step_wishes wishes, struct error *err);
/* Visits one slice at a time, not always on this thread. Frees the reader. */
int steps_read(struct step_reader *reader, void (*visit)(void *context, const struct slice *slice),
	       void *context, struct error *err);

/* The event of a STEP_EVENT, without its depth and actions. */
struct event step_event(const struct step *step, const struct process_set *job);
