/* stream.h: what the timeline's analyses share. All of it also serves processes not yet linked. */
#pragma once

#include "model/timeline.h"

/* As timeline_open(), with the clocks as they are. Without a selection it gives every event. */
struct timeline_reader *stream_open(struct process *const *processes, size_t count,
				    const struct selection *selection, struct error *err);
/* Which of the processes the last event was of. */
uint32_t stream_process(const struct timeline_reader *reader);

/*
 * Sets the shifts of a whole job's timelines. With several hosts this reads them all, to find
 * clocks by which nothing arrives before it was sent.
 */
int timeline_align(struct process *const *processes, size_t count, struct error *err);

/* Replaces the figures of a process, aligned but not yet linked, with those of the window. */
int timeline_apply_window(struct process *process, const struct selection *selection,
			  struct error *err);

/* All the processes of the run's job, chosen or not. The set is borrowed. */
struct process_set run_job(const struct run *run);

/* The processes that the run has chosen, known by their timelines. */
void chosen_init(struct idmap *chosen, const struct run *run);

static inline bool chosen_has(const struct idmap *chosen, const struct process *process)
{
	return idmap_get(chosen, (uintptr_t)process->timeline) != NONE;
}

/* For window.c. `ns` is the part of the call that lies in the window. */
struct mpi_replay *mpi_replay_new(struct process *process, int64_t from_ns, int64_t to_ns);
void mpi_replay_call(struct mpi_replay *replay, const struct event *event, bool counts, int64_t ns);
void mpi_replay_free(struct mpi_replay *replay);

/* Aligns the run's clocks, unless that is done. */
int run_align(const struct run *run, struct error *err);

/* The frame at the end of a path, or NULL. */
const struct frame *path_frame(const struct process *process, uint32_t path);

static inline struct call call_of(const struct event *event)
{
	return (struct call){.process = event->process,
			     .thread = event->thread,
			     .path = event->path,
			     .node = event->process->node_of_path ? event_node(event) : NONE,
			     .start_ns = event->time_ns,
			     .end_ns = event->time_ns + event->duration_ns};
}

struct stream_handlers {
	struct match_handlers matches;
	/* The calls of all the members of a blocking collective in which each needs the others. */
	void (*gathering)(void *context, const struct call *calls, size_t count);
	/* Every event, with the index of its process. */
	void (*event)(void *context, const struct event *event, uint32_t process);
};

/* Matches the processes of one repeat. */
int stream_match(const struct process_set *processes, const struct stream_handlers *handlers,
		 struct error *err);

/* Says that the run of that name has no timeline, and returns -1. */
int timeline_missing(const char *name, const char *tool, struct error *err);
void timelines_weaknesses(struct process *const *processes, size_t count,
			  void (*note)(void *context, const char *sentence), void *context);
