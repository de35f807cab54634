/*
 * recorder.h: the state of one process's timeline in the collector. part.c drives it, rings.c reads
 * the rings, and spans.c turns a thread's moves through its call tree into spans.
 */
#pragma once

#include "collect/target.h"
#include "collect/timeline/doorbell.h"
#include "collect/timeline/file.h"
#include "format/timeline/writer.h"
#include "model/timeline/keymap.h"
#include "runtime/layout/trace.h"

/* The reader's end of a chain of rings. */
struct lane {
	shm_offset ring;
	uint32_t read;
	uint64_t ticks, clock;
	int64_t last_ns;
};

enum { SPAN_EARLIER = -1, SPAN_PAUSED = -2, SPAN_LEFT_OUT = -3 };

struct open_span {
	shm_offset node;
	uint32_t path;
	int32_t item; /* its index in the chunk at hand, or one of the above */
};

struct blocked_sample {
	int64_t time_ns, weight_ns;
	uint32_t path;
};

/* One of a thread's recent messages, as in struct trace_thread. */
struct message_slot {
	struct trace_message message;
	uint64_t chunk; /* the serial of the chunk in which it has that number */
	uint32_t number;
};

struct recorded_thread {
	uint32_t id;
	shm_offset root;
	struct lane calls, samples;
	VEC(struct open_span) spans;
	struct message_slot *slots; /* NULL until it has a message */
	uint64_t token; /* of the task that is about to start */
	bool paused;
	bool unsure; /* events were dropped, so spans may be open that the stack lacks */
	VEC(struct blocked_sample) blocked;
};

enum { NODE_CACHE = 4096, ACTION_CACHE = 512 };

struct known_node {
	shm_offset node;
	uint32_t path; /* NONE if it makes no span */
};

struct known_action {
	struct trace_message message;
	uint64_t chunk; /* the serial of the chunk that defines it */
	uint32_t number;
	int32_t unseen_item; /* that counts it in this pause, or -1 */
};

/* Gives ticks as nanoseconds since the process started, by the host's monotonic clock. */
struct tick_scale {
	uint64_t ticks;
	int64_t ns;
	double ns_per_tick;
};

/* What was last seen of the process's pauses. */
struct pause_look {
	int64_t time_ns, paused_ns;
	uint64_t clock;
};

struct recorder {
	struct target *target;
	struct trace_control *control;
	struct doorbell doorbell;
	struct timeline_file file;
	bool has_stopped;

	int64_t start_ns; /* on the monotonic clock */
	struct tick_scale scale, older_scale, oldest_scale;
	struct pause_look pauses;

	VEC(struct recorded_thread) threads;
	struct idmap thread_of_serial, type_ids;
	VEC(const char *) types;
	uint64_t dropped, dropped_written;
	struct keymap totals; /* for --keep-last: each a struct action_total */
	bool totals_lost;

	uint64_t chunk_serial;
	uint32_t chunk_records, chunk_room; /* how many records a chunk may take, and still can */
	struct chunk_writer chunk;
	struct known_node nodes[NODE_CACHE];
	struct known_action actions[ACTION_CACHE];
};

static inline int64_t scale_ticks(const struct tick_scale *scale, uint64_t ticks)
{
	double ns = (double)(int64_t)(ticks - scale->ticks) * scale->ns_per_tick;

	return scale->ns + (int64_t)MIN(MAX(ns, -0x1p58), 0x1p58);
}

/* pauses.c. With no chunk at hand: writes those since the last call. */
void pauses_write(struct recorder *recorder);

/* rings.c. Reads all that the thread has written. */
void rings_drain(struct recorder *recorder, struct recorded_thread *thread,
		 const struct trace_thread *shared);

/* spans.c. Writes the chunk at hand, which is of this thread. */
void spans_end_chunk(struct recorder *recorder, struct recorded_thread *thread);
/* With no chunk at hand: admits the file's new text; --keep-last may then start its next half. */
void spans_admit(struct recorder *recorder);
/* The item is valid until the next is added. */
struct chunk_item *spans_add_item(struct recorder *recorder, struct recorded_thread *thread,
				  enum line_kind line, int64_t time_ns, uint32_t path,
				  int64_t amount);
void spans_enter(struct recorder *recorder, struct recorded_thread *thread, shm_offset node,
		 uint8_t flags);
void spans_switch(struct recorder *recorder, struct recorded_thread *thread, shm_offset node);
/* The item for what the innermost span does; NULL if that span is not shown. */
struct chunk_item *spans_innermost(struct recorder *recorder, struct recorded_thread *thread);
/* Follows a change of the measured clock, seen at the thread's present time. */
void spans_follow_clock(struct recorder *recorder, struct recorded_thread *thread, uint64_t clock,
			int64_t now_ns);
/* Ends them all, as unfinished. */
void spans_abandon(struct recorder *recorder, struct recorded_thread *thread, uint8_t flags);

/* actions.c */
void actions_add(struct recorder *recorder, struct recorded_thread *thread,
		 struct message_slot *slot);
/* For a preamble: appends chunks that count the actions so far, within most_bytes. */
void actions_write_totals(struct recorder *recorder, size_t most_bytes);
void actions_release(struct recorder *recorder);

static inline struct known_node *known_node(struct recorder *recorder, shm_offset node)
{
	return &recorder->nodes[(node * 0x9e3779b1U) / (UINT32_MAX / NODE_CACHE + 1)];
}
