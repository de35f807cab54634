/* sketch.h: what the page keeps of a timeline: its rows' tracks, its arrows and its utilisation. */
#pragma once

#include "analysis/events.h"
#include "render/load.h"
#include "render/threads.h"

enum { SKETCH_MOST_LANES = 48 };

/* A thread that has events. */
struct sketch_row {
	const struct process *process;
	uint32_t thread;
	bool has_spans;
	VEC(int64_t) lane_ends_ns;
	VEC(uint32_t) track_after; /* by lane and role: the track plus one, or 0 */
	struct thread_load load;
};

struct arrow {
	int64_t sent_ns, received_ns;
	uint64_t bytes;
	uint32_t from_row, to_row;
	uint64_t lot; /* thinning keeps the arrows whose lots are lowest */
};

/* A span's label is NONE, a place of the catalog, or a function with this bit set. */
#define LABEL_IS_FUNCTION (1u << 31)

struct sketch {
	const struct run *run;
	struct process *const *job; /* run_job() */
	VEC(struct sketch_row) rows;
	struct tracks tracks;
	struct load load;
	VEC(struct arrow) arrows;
	int64_t first_ns, last_ns; /* of all that it holds */
	uint64_t events, messages;
	uint64_t too_deep; /* spans below the last lane */

	struct thread_numbers row_numbers;
	uint64_t highest_lot;
};

/* Takes the run's first repeat. The tap adds the arrows and the critical path. */
struct timeline_tap sketch_init(struct sketch *sketch, const struct run *run);
int sketch_read_events(struct sketch *sketch, struct error *err);
void sketch_release(struct sketch *sketch);
