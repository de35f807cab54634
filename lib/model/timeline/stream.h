/* stream.h: what the timeline's analyses share. All of it also serves processes not yet linked. */
#pragma once

#include "base/scratch.h"
#include "model/timeline.h"

/* As timeline_open(), with the clocks as they are. Without a selection it gives every event. */
struct timeline_reader *stream_open(struct process *const *processes, size_t count,
				    const struct selection *selection, struct error *err);
/* Which of the processes the last event was of. */
uint32_t stream_process(const struct timeline_reader *reader);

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

/* Pushes the segments of one repeat's critical path, whose clocks are aligned. */
int critical_path_find(const struct process_set *processes, struct scratch_stack *path,
		       struct error *err);
/* Pops them in time order, cut to the selection's window and threads. */
bool critical_path_next(struct scratch_stack *path, const struct selection *selection,
			struct path_segment *segment);

/* Says that the run of that name has no timeline, and returns -1. */
int timeline_missing(const char *name, struct error *err);
void timelines_weaknesses(struct process *const *processes, size_t count,
			  void (*note)(void *context, const char *sentence), void *context);
