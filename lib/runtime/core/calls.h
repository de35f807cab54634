/* calls.h: moving through a thread's measured call tree. See layout/calls.h. */
#pragma once

#include "runtime/core/runtime.h"
#include "runtime/layout/calls.h"
#include "runtime/trace/trace.h"

/*
 * Where each call that a thread has made led to; its SHM_CALLS part. Neither the number of a node's
 * children nor the order of the calls slows the search. Recursion may lead to a node elsewhere.
 */
struct call_edges {
	uint32_t mask, count;
	union call_edge {
		struct {
			shm_offset from, to;
		};
		uint64_t both; /* for reading them at once, as a signal handler may move the edge */
	} at[];
};

/* `from` is known last, and so is only added. */
ALWAYS_INLINE uint32_t edges_hash(shm_offset from, uint64_t key)
{
	return hash_word(key, 32) + (from >> 3);
}

ALWAYS_INLINE struct shm_call *edges_follow(const struct rt_thread *thread,
					    const struct call_edges *edges, shm_offset from,
					    uint64_t key, uint32_t tag)
{
	if (unlikely(!edges))
		return NULL;
	for (uint32_t i = edges_hash(from, key);; i++) {
		union call_edge edge = {.both = PEEK(edges->at[i & edges->mask].both)};
		struct shm_call *call = rt_at(thread, edge.to);

		if (likely(edge.from == from && call->key == key && call->tag == tag))
			return call;
		if (!edge.from)
			return NULL;
	}
}

/* As below, but only if the first edge tried is the one. The thread must have some edge. */
ALWAYS_INLINE struct shm_call *calls_known_at_once(const struct rt_thread *thread, uint64_t key,
						   uint32_t tag)
{
	const struct call_edges *edges = thread->parts[SHM_CALLS];
	shm_offset from = rt_offset(thread, thread->current);
	const union call_edge *edge = &edges->at[edges_hash(from, key) & edges->mask];
	struct shm_call *call = rt_at(thread, edge->to);

	return likely(edge->from == from && call->key == key && call->tag == tag) ? call : NULL;
}

/* The node that this call from the current one led to before, or NULL. */
ALWAYS_INLINE struct shm_call *calls_known(const struct rt_thread *thread, uint64_t key,
					   uint32_t tag)
{
	return edges_follow(thread, thread->parts[SHM_CALLS], rt_offset(thread, thread->current),
			    key, tag);
}

/* Has calls_known_at_once() find that node from now on. The caller has claimed the spans. */
void calls_put_first(struct rt_thread *thread, const struct shm_call *known);

/* Finds or makes a child of the current node, with extra_bytes after it. NULL if memory is full. */
SHARED struct shm_call *hpcprof_rt_find_call(struct rt_thread *thread, uint64_t key, uint32_t tag,
					     size_t extra_bytes);

ALWAYS_INLINE struct shm_call *calls_child(struct rt_thread *thread, uint64_t key, uint32_t tag,
					   size_t extra_bytes)
{
	struct shm_call *child = calls_known(thread, key, tag);

	return likely(child) ? child : hpcprof_rt_find_call(thread, key, tag, extra_bytes);
}

/*
 * The node for a call from `from` of any kind but MPI, with recursion folded; a new one gets
 * `detail`. NULL if memory is full. The caller has claimed the thread's spans.
 */
struct shm_call *calls_step(struct rt_thread *thread, struct shm_call *from, uint64_t key,
			    uint32_t tag, shm_offset detail);

/*
 * Finds or makes a node that is in no tree: the thread's own note on a key. The kind says whether
 * the key is an address. NULL if memory is full. The caller has claimed the thread's spans.
 */
struct shm_call *calls_make_note(struct rt_thread *thread, uint64_t key, uint32_t tag);

/* Notes have edges of their own, in the thread's SHM_TASKS part, from an offset of no node. */
enum { CALL_NOTES = 8 };

ALWAYS_INLINE struct shm_call *calls_note(struct rt_thread *thread, uint64_t key, uint32_t tag)
{
	struct shm_call *note =
		edges_follow(thread, thread->parts[SHM_TASKS], CALL_NOTES, key, tag);

	return likely(note) ? note : calls_make_note(thread, key, tag);
}

/* Readies the thread for calls_known_at_once() and calls_count_later(). False if memory is full. */
bool calls_prepare(struct rt_thread *thread);

/* The node after `call` in preorder, among those at or below `top`, or NULL. */
struct shm_call *calls_next(const struct rt_thread *thread, const struct shm_call *top,
			    const struct shm_call *call);

/* NULL if the collector laid out none. */
struct shm_calls *calls_part(const struct rt_thread *thread);
void calls_mismatch(const struct rt_thread *thread, enum mismatch mismatch);

/* A reading of both clocks. */
struct moment {
	uint64_t ticks, measured;
	bool paused;
};

ALWAYS_INLINE struct moment calls_moment(const struct rt_thread *thread, uint64_t ticks)
{
	uint64_t clock = PEEK(thread->shm->measured_clock);

	return (struct moment){ticks, measured_ticks(clock, ticks), clock_is_paused(clock)};
}

ALWAYS_INLINE struct moment calls_now(const struct rt_thread *thread)
{
	return calls_moment(thread, clock_ticks());
}

ALWAYS_INLINE struct shm_call *calls_nearest_timed(const struct rt_thread *thread,
						   struct shm_call *call)
{
	while (unlikely(call->untimed))
		call = rt_at(thread, call->parent);
	return call;
}

/* Charges the time up to `now`, and has what follows charged to `next`. */
ALWAYS_INLINE void calls_charge(struct rt_thread *thread, shm_offset next, struct moment now)
{
	struct shm_thread *shared = thread->shared;
	struct shm_call *charged = rt_at(thread, shared->current_call);
	int64_t elapsed = now.measured - shared->current_since;

	shared->current_call = next;
	/* A pause that begins between the two reads, or a move to another core, can step back. */
	if (unlikely(elapsed < 0))
		return;
	shared->current_since = now.measured;
	charged->self_ticks += elapsed;
}

/* Makes `call` current: newly called if `entered`, and else returned to or resumed. */
ALWAYS_INLINE void calls_switch(struct rt_thread *thread, struct shm_call *call, bool entered,
				struct moment now)
{
	shm_offset next = rt_offset(thread, entered ? call : calls_nearest_timed(thread, call));

	calls_charge(thread, next, now);
	thread->current = call;
	trace_call(thread, next, entered, now.ticks);
}

static inline bool rt_paused(const struct rt_thread *thread)
{
	return clock_is_paused(PEEK(thread->shm->measured_clock));
}

/*
 * Counts a call once the next one comes. A store to a node that is still being looked up can hold
 * back every load after it, which doubles the cost of an untimed call among thousands.
 */
ALWAYS_INLINE void calls_count_later(struct rt_thread *thread, const struct shm_call *call)
{
	struct shm_call *previous = rt_at(thread, thread->shared->uncounted_call);

	thread->shared->uncounted_call = rt_offset(thread, call);
	previous->count++;
}

ALWAYS_INLINE void calls_enter(struct rt_thread *thread, struct shm_call *child, struct moment now)
{
	calls_switch(thread, child, true, now);
	child->count += !now.paused;
}

ALWAYS_INLINE void calls_leave(struct rt_thread *thread, uint64_t ticks)
{
	calls_switch(thread, rt_at(thread, thread->current->parent), false,
		     calls_moment(thread, ticks));
}
