/* stream.h: what the timeline's analyses share. All of it also serves processes not yet linked. */
#pragma once

#include "model/timeline.h"

enum { BATCH_EVENTS = 128 };

/*
 * Opens the timelines of those processes that `wanted` names, or of all if it is NULL, on all
 * cores. Times are the job's. Returns an array with NULL for the others, or
 * fails with NULL.
 */
struct event_source **sources_of(struct process *const *processes, const bool *wanted, size_t count,
				 struct read_options options, struct error *err);

/* As timeline_open(), with the clocks as they are. */
struct timeline_reader *stream_open(struct process *const *processes, size_t count,
				    const struct selection *selection, struct event_choice choice,
				    struct error *err);

/*
 * Sets the shifts of a whole job's timelines. With several hosts this reads them all, to find
 * clocks by which nothing arrives before it was sent.
 */
int timeline_align(struct process *const *processes, size_t count, struct error *err);
/* Aligns the run's clocks, unless that is done. */
int run_align(const struct run *run, struct error *err);

/* Replaces the figures of a process, aligned but not yet linked, with those of the window. */
int timeline_apply_window(struct process *process, const struct selection *selection,
			  struct error *err);

/* For window.c. `ns` is the part of the call that lies in the window. */
struct mpi_replay *mpi_replay_new(struct process *process, int64_t from_ns, int64_t to_ns);
void mpi_replay_call(struct mpi_replay *replay, const struct event *event, bool counts, int64_t ns);
void mpi_replay_free(struct mpi_replay *replay);

/* The frame at the end of a path, or NULL. */
static inline const struct frame *path_frame(const struct process *process, uint32_t path)
{
	return path < process->paths.count ? &process->frames.at[process->paths.at[path].frame]
					   : NULL;
}

/* A wait has no actions until it returns, so they do not tell an MPI call from a function. */
bool event_is_unfinished_mpi(const struct event *event, const struct catalog *catalog);

static inline bool process_is_in_repeat(const struct process *process, uint64_t repeat)
{
	return process->timeline && process->head.repeat == repeat;
}

/* Says that the run of that name has no timeline, and returns -1. */
int timeline_missing(const char *name, const char *tool, struct error *err);
void timelines_weaknesses(struct process *const *processes, size_t count,
			  void (*note)(void *context, const char *sentence), void *context);
