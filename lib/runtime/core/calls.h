/* calls.h: moving through a thread's measured call tree. See layout/calls.h. */
#pragma once

#include "runtime/core/runtime.h"
#include "runtime/layout/calls.h"

/* Finds or makes a child of the current node, with extra_bytes after it. NULL if memory is full. */
SHARED struct shm_call *hpcprof_rt_find_call(struct rt_thread *thread, uint64_t key, uint32_t tag,
					     size_t extra_bytes);

static inline struct shm_call *calls_child(struct rt_thread *thread, uint64_t key, uint32_t tag,
					   size_t extra_bytes)
{
	struct shm_call *parent = thread->current;
	struct shm_call *child = rt_at(thread, parent->likely_child);

	if (unlikely(!parent->likely_child || child->key != key || child->tag != tag))
		return hpcprof_rt_find_call(thread, key, tag, extra_bytes);
	parent->likely_child = child->likely_next;
	return child;
}

/* Charges the current node up to `ticks` and makes `call` current. Returns the measured ticks
 * charged. */
static inline uint64_t calls_switch(struct rt_thread *thread, struct shm_call *call, uint64_t ticks)
{
	struct shm_thread *shared = thread->shared;
	uint64_t clock = atomic_load_explicit(&thread->shm->measured_clock, memory_order_relaxed);
	uint64_t now = measured_ticks(clock, ticks);
	/* A pause that begins between the two reads, or a move to another core, can step back. */
	uint64_t elapsed = now > shared->current_since ? now - shared->current_since : 0;

	thread->current->self_ticks += elapsed;
	shared->current_since += elapsed;
	thread->current = call;
	shared->current_call = rt_offset(thread, call);
	return elapsed;
}

static inline bool rt_paused(const struct rt_thread *thread)
{
	return clock_is_paused(
		atomic_load_explicit(&thread->shm->measured_clock, memory_order_relaxed));
}

static inline void calls_enter(struct rt_thread *thread, struct shm_call *child, uint64_t ticks)
{
	calls_switch(thread, child, ticks);
	child->count += !rt_paused(thread);
}

/* Returns the ticks since the current node last became current. */
static inline uint64_t calls_leave(struct rt_thread *thread, uint64_t ticks)
{
	return calls_switch(thread, rt_at(thread, thread->current->parent), ticks);
}
