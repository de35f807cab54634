/* open_chunk.h: reads the events of one indexed chunk, a batch at a time. */
#pragma once

#include "format/timeline/text.h"

/* What all the open chunks of a process share. */
struct chunk_context {
	const struct process *process;
	struct read_options options;
	struct text_timeline *timeline;
	struct chunk_reader reader;
	struct action_list actions; /* of the last event that was not a plain span */
};

struct open_chunk {
	struct scanner scan; /* over whole lines of its text, which a NUL follows */
	struct chunk_head head;
	struct sequels sequels; /* if it is terse */
	int64_t time_ns; /* from which the next gap counts, shifted */
	int64_t next_ns; /* no unread event is earlier; INT64_MAX once all are read */
	size_t unread_bytes; /* of the chunk, after scan.end */
	const struct chunk_place *place;
	char *text;
	size_t next_long_span, long_spans_end;
};

/* When the spans that a thread is in will end, above an entry that never does. */
struct span_ends {
	int64_t *at;
	size_t count, capacity;
};

/* NULL on an error. */
struct open_chunk *chunk_open(struct chunk_context *context, const struct chunk_place *place,
			      struct error *err);
/* Fills the batch with events up to limit_ns. Returns how many, or -1. `ends` may be NULL. */
long chunk_take(struct chunk_context *context, struct open_chunk *chunk, struct span_ends *ends,
		int64_t limit_ns, const struct event_batch *batch, struct error *err);
void chunk_close(struct open_chunk *chunk);
