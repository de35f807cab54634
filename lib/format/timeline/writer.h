/*
 * writer.h: gathers one thread's events, in time order, and writes them as a chunk of text.
 *
 * A span is one line, written where it starts, so a chunk is held until it is known which of its
 * spans end in it. All zeros is an empty chunk.
 */
#pragma once

#include "base/strbuf.h"
#include "model/timeline.h"

enum { TIMELINE_FORMAT = 2, CHUNK_EVENTS = 4096 };

/* The letters that start a chunk's lines. */
enum line_kind {
	LINE_SPAN = 'c',
	LINE_OPEN_SPAN = 'o',
	LINE_SAMPLE = 's',
	LINE_BLOCKED = 'b',
	LINE_SUBMIT = 'q',
	LINE_UNSEEN = 'n',
	LINE_LOST = 'x',
	/* These tell more of the span that follows. */
	LINE_TASK = 't',
	LINE_CONTINUED = 'r',
	LINE_UNFINISHED = 'u',
	LINE_CHUNK_END = '.',
};

struct chunk_item {
	int64_t time_ns, amount;
	uint32_t path;
	uint32_t first_note, last_note; /* one more than an index, or 0 */
	uint16_t first_action; /* one more than its number, or 0; only further ones take notes */
	uint8_t line, flags;
};

/* An action or a submission, in an item's list. */
struct chunk_note {
	uint32_t next;
	uint32_t number; /* of the action, or of the submitting thread */
	int64_t latency_ns; /* -1 for an action */
};

struct chunk_writer {
	struct chunk_item items[CHUNK_EVENTS];
	uint32_t count;
	VEC(struct chunk_item) closings; /* of spans from earlier chunks, innermost first */
	VEC(struct chunk_note) notes;
	VEC(struct action) actions;
};

static inline bool chunk_is_full(const struct chunk_writer *chunk)
{
	return chunk->count == CHUNK_EVENTS;
}

/* The chunk must not be full. To end a LINE_OPEN_SPAN, make it a LINE_SPAN with an amount. */
static inline struct chunk_item *chunk_add(struct chunk_writer *chunk, enum line_kind line,
					   int64_t time_ns, uint32_t path, int64_t amount)
{
	struct chunk_item *item = &chunk->items[chunk->count++];

	*item = (struct chunk_item){time_ns, amount, path, .line = (uint8_t)line};
	return item;
}

/* Returns its number in this chunk. Its type must stay valid until the chunk is written. */
uint32_t chunk_define_action(struct chunk_writer *chunk, const struct action *action);
void chunk_add_note(struct chunk_writer *chunk, struct chunk_item *span, struct chunk_note note);

static inline void chunk_note_action(struct chunk_writer *chunk, struct chunk_item *span,
				     uint32_t number)
{
	if (!span->first_action && !span->first_note && number < UINT16_MAX)
		span->first_action = (uint16_t)(number + 1);
	else
		chunk_add_note(chunk, span,
			       (struct chunk_note){.number = number, .latency_ns = -1});
}

void chunk_note_submission(struct chunk_writer *chunk, struct chunk_item *span, uint32_t thread,
			   int64_t submit_ns);

/*
 * Appends the chunk, unless it is empty, and empties it. A closing that is a LINE_OPEN_SPAN only
 * adds its actions to the innermost span that stays open.
 */
void chunk_write(struct chunk_writer *chunk, uint32_t thread, struct strbuf *out);
void chunk_release(struct chunk_writer *chunk);
