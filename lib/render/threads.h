/* threads.h: what the timeline's exports call processes and threads, and how they find them. */
#pragma once

#include "base/strbuf.h"
#include "model/timeline.h"

/* Numbers threads in order of first sight. All zeros is an empty one. */
struct thread_numbers {
	struct idmap processes, threads;
};

uint32_t thread_number(struct thread_numbers *numbers, const struct process *process,
		       uint32_t thread);
void thread_numbers_release(struct thread_numbers *numbers);

/* "rank 3", with what tells it from the rank's other processes; or the program's name. */
void name_process(struct strbuf *out, const struct run *run, const struct process *process);
/* Its own name if that says something, as a Legion processor's does; else "thread 2". */
void name_thread(struct strbuf *out, const struct process *process, uint32_t thread);

/* A sample stands for the time before it, unless it was taken on an event such as a page fault. */
int64_t sample_start_ns(const struct run *run, const struct event *sample);
