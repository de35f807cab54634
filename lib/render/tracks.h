/*
 * tracks.h: a timeline cut down to what a page can hold, in one pass and in bounded memory.
 *
 * While the spans fit, each is kept. Past that, neighbours on a track are joined into blocks no
 * longer than the grain, which doubles until they fit again. A block keeps the exact number of its
 * events and the exact time that they fill.
 */
#pragma once

#include <stdbool.h>

#include "base/memory.h"

/* page/trace.js repeats these two enums. */
enum track_role {
	ROLE_SAMPLE,
	ROLE_RUNNER, /* a span that set its thread to work */
	ROLE_NESTED, /* one that began while the thread was at work */
	ROLE_WAIT,
	ROLE_MPI,
	ROLE_ALIVE, /* the life of a rank's main thread, which counts as work */
	ROLE_PATH, /* stretches of the critical path */
};

enum span_flag {
	SPAN_BLOCK = 1, /* it joins several events */
	SPAN_MIXED = 2, /* not all of them have its label */
	SPAN_MESSAGE = 4,
	SPAN_SUBMITTED = 8,
	SPAN_OPEN_ENDED = 16,
};

struct track_span {
	int64_t start_ns, end_ns;
	int64_t filled_ns;
	/*
	 * A message's bytes, or a task's time from submit to start. In a block: by how much its
	 * label outweighs the others, so that one which fills most of the block ends up naming it.
	 */
	int64_t amount;
	uint64_t count;
	uint32_t label, flags;
	int32_t other, tag; /* a message's peer or a task's submitting row; negative if unknown */
};

/* Spans in time order, which do not overlap. */
struct track {
	uint32_t row, depth;
	enum track_role role;
	VEC(struct track_span) spans;
};

/* Set `most_spans`, and leave the rest zero. */
struct tracks {
	VEC(struct track) all;
	size_t most_spans, spans;
	int64_t grain_ns; /* 0 while nothing is joined */
};

uint32_t tracks_add(struct tracks *tracks, uint32_t row, enum track_role role, uint32_t depth);
/* Needs the span's times, label, flags and details. A start before the last span's end is moved. */
void tracks_append(struct tracks *tracks, uint32_t track, struct track_span span);
/* Joins more, for a quarter fewer spans at least. Returns false if nothing is left to join. */
bool tracks_coarsen(struct tracks *tracks);
void tracks_release(struct tracks *tracks);
