/*
 * threads.h: which thread of a process held up which, judged from its parallel regions, tasks and
 * waits. A wait is taken to have been ended by the last thread that began to wait itself, as at a
 * barrier, or that finished a task.
 */
#pragma once

#include "model/timeline.h"

/* One thread could go on only once another of its process had come this far. */
struct handover {
	int64_t time_ns;
	uint32_t process, from_thread, to_thread;
};

struct thread_watch;

struct thread_watch *thread_watch_new(const struct process_set *processes,
				      void (*found)(void *context, const struct handover *handover),
				      void *context);
/* Takes the events that `teamwork` wishes for, in time order, with their processes' indexes. */
void thread_watch_see(struct thread_watch *watch, const struct event *event, uint32_t process);
/* Reports the last handovers, and frees the watch. */
void thread_watch_finish(struct thread_watch *watch);
