/*
 * target.h: one measured process, as the parts of the collector see it.
 *
 * Each part of the runtime has a counterpart here, a REGISTER(collect_part, NAME), that turns its
 * shared memory into the records of target->process.
 */
#pragma once

#include "base/registry.h"
#include "collect/collector.h"
#include "runtime/layout/calls.h"

struct target {
	const struct collector_config *config;
	/*
	 * Modules, frames, paths, threads and metrics only grow, so that their ids hold from one
	 * checkpoint to the next and in the timeline. Infos, figures and warnings stay too. All
	 * other records are emptied before each snapshot.
	 */
	struct process *process;
	char *file_stem; /* the path of its files, less the suffix */
	struct shm_header *shm;
	bool ended;
	bool dropped; /* it measured nothing before an exec, so it ends with no snapshot or file */
	double ns_per_tick;
	void *parts[SHM_PARTS]; /* each part's own state */
};

/* The block, or NULL if the offset is 0, misaligned or out of bounds. */
void *target_at(const struct target *target, shm_offset offset, size_t bytes);
/* A checked copy of a string in shared memory, in the process's arena; "" if there is none. */
const char *target_string(struct target *target, shm_offset offset);
/* Zeroed shared memory, for settings. NULL when full. */
void *target_alloc(struct target *target, size_t bytes, shm_offset *offset);

/* A span of ticks in nanoseconds; and a reading of clock_ticks() as nanoseconds since the start. */
int64_t target_ns(const struct target *target, uint64_t ticks);
int64_t target_time_ns(const struct target *target, uint64_t ticks);
/* How long it has been paused in all, by a moment since the last pause began or ended. */
int64_t target_paused_ns(struct target *target, uint64_t ticks);
/* The measured clock now, or when the process ended. */
uint64_t target_measured_ticks(const struct target *target);

/* Threads by their id in the process. NULL past the last. */
const struct shm_thread *target_thread(struct target *target, uint32_t id);
/* Fills in the frame's module and address, from the module's block and the program's address. */
void target_locate(struct target *target, shm_offset module, uint64_t address, struct frame *frame);
/* The path of a node of the measured call tree; NONE for a root. */
uint32_t target_call_path(struct target *target, shm_offset call);

/* The path of a node of a thread's sample tree; NONE if the offset is bad. */
uint32_t target_sample_path(struct target *target, shm_offset node);
/* The path of a thread's stack now: read if it is blocked, else its latest sample's; or NONE. */
uint32_t target_stack_now(struct target *target, uint32_t thread);

/* Has the parts polled whenever the descriptor is readable; the caller drains it. -1 stops that. */
void target_watch(struct target *target, int fd);
/* Asks for a checkpoint now, whatever the back-off. */
void target_write_soon(struct target *target);

/* Any member may be NULL. */
struct collect_part {
	/* Before the program gets the memory: lay out settings. */
	void (*attach)(struct target *target);
	/* Several times a second. Returns the nanoseconds within which it must run again, or 0. */
	int64_t (*poll)(struct target *target);
	/* Measuring was paused or resumed. With shm->tell_pauses the program waits for this. */
	void (*paused)(struct target *target, bool paused);
	/* Before each checkpoint, and a last time with target->ended set. */
	void (*snapshot)(struct target *target);
	void (*detach)(struct target *target);
};
REGISTRY(collect_part);

/* Gives meaning to one kind of node of the measured call tree: a REGISTER(call_reader, NAME). */
struct call_reader {
	enum call_kind kind;
	size_t extra_bytes; /* that follow each such node */
	/* The node's frame; NONE leaves the node out and gives its time to its parent. */
	uint32_t (*frame)(struct target *target, const struct shm_call *call);
	/* In each snapshot, after the node's cost: adds its other records. May be NULL. */
	void (*records)(struct target *target, const struct shm_call *call,
			const struct cost *cost);
};
REGISTRY(call_reader);
