/*
 * trace.h: events for the timeline. Without one, each function here is a load and a branch.
 *
 * A thread whose ring is full waits for the collector, but only while that makes progress: after
 * two seconds without any it drops events, which are counted, until there is room again. Call these
 * functions during a pause too: the collector leaves those events out, but must count the messages
 * to match the later ones.
 */
#pragma once

#include "runtime/core/runtime.h"
#include "runtime/layout/trace.h"

/* For the core, once a thread has its shared block and before its timer starts. */
void trace_attach(struct rt_thread *thread);

/* Brings the stream up to `ticks` and makes room for one record. False if it must be dropped. */
SHARED SIGNAL_SAFE bool hpcprof_rt_trace_prepare(struct rt_thread *thread,
						 struct trace_stream *stream, uint64_t ticks);

static inline struct trace_thread *trace_thread(const struct rt_thread *thread)
{
	return thread->parts[SHM_TRACE];
}

/* Whether it is worth gathering the arguments of the functions below. */
static inline bool trace_is_on(const struct rt_thread *thread)
{
	return unlikely(trace_thread(thread));
}

enum { TRACE_LOOKAHEAD_WORDS = 64 };

/* The ring's lines were last read by the collector's core, and take long to get back. */
static inline void trace_claim_line(const uint64_t *word)
{
#if defined(__x86_64__)
	__asm__ volatile("prefetchw (%0)" : : "r"(word));
#else
	__builtin_prefetch(word, 1);
#endif
}

ALWAYS_INLINE bool trace_is_at_limit(const struct trace_stream *stream)
{
	return (int32_t)(stream->limit - stream->written) <= 0;
}

ALWAYS_INLINE void trace_append(struct trace_stream *stream, uint64_t head, const uint64_t *extra,
				uint32_t extra_words)
{
	struct trace_ring *ring = stream->ring;
	uint32_t written = stream->written;
	uint64_t *words = &ring->words[written & stream->mask];

	trace_claim_line(words + TRACE_LOOKAHEAD_WORDS);
	words[0] = head;
	/* Word by word: a wider copy would have to wait for the caller's narrower stores. */
#pragma GCC unroll 8
	for (uint32_t i = 0; i < extra_words; i++)
		((volatile uint64_t *)words)[1 + i] = extra[i];
	stream->written = written += 1 + extra_words;
	atomic_store_explicit(&ring->written, written, memory_order_release);
}

ALWAYS_INLINE void trace_write(struct rt_thread *thread, struct trace_stream *stream,
			       uint64_t ticks, uint32_t head, const uint64_t *extra,
			       uint32_t extra_words)
{
	uint64_t elapsed = ticks - stream->ticks;

	if (unlikely(elapsed >> 32 || PEEK(thread->shm->measured_clock) != stream->clock ||
		     trace_is_at_limit(stream))) {
		if (!hpcprof_rt_trace_prepare(thread, stream, ticks))
			return;
		elapsed = 0;
	}
	stream->ticks = ticks;
	trace_append(stream, elapsed << 32 | head, extra, extra_words);
}

/* Makes room for a record that has the time of the one before. False if it must be dropped. */
ALWAYS_INLINE bool trace_reserve(struct rt_thread *thread, struct trace_stream *stream)
{
	return likely(!trace_is_at_limit(stream)) ||
	       hpcprof_rt_trace_prepare(thread, stream, stream->ticks);
}

/*
 * The current node of the measured call tree is now `call`: newly called if `entered`, and else
 * returned to, from any depth, or resumed. `ticks` is a reading of clock_ticks().
 */
ALWAYS_INLINE void trace_call(struct rt_thread *thread, shm_offset call, bool entered,
			      uint64_t ticks)
{
	if (trace_is_on(thread))
		trace_write(thread, &trace_thread(thread)->calls, ticks,
			    call | (entered ? TRACE_ENTER : TRACE_SWITCH), NULL, 0);
}

/*
 * Something that the current MPI call does; anywhere between entering and leaving its node. What
 * is known beforehand is best given before the real call, so that a hung job's timeline has it.
 *
 *   MPI_Send: SEND      MPI_Isend, MPI_Start: SEND or POST, with the request
 *   MPI_Recv: POST, RECEIVED      MPI_Sendrecv: SEND, POST, RECEIVED
 *   MPI_Wait and the like: a SENT, RECEIVED, COLLECTED or CANCELLED for each request
 *   MPI_Mprobe, and an MPI_Improbe that finds one: POST, RECEIVED      MPI_Mrecv: ARGUMENTS
 */
ALWAYS_INLINE void trace_message(struct rt_thread *thread, const struct trace_message *message)
{
	struct trace_thread *trace = trace_thread(thread);
	union {
		struct trace_message message;
		uint64_t words[TRACE_MESSAGE_WORDS];
	} record = {*message};

	/* The last two words are pairs; loading one would wait for the stores of its halves. */
	record.words[TRACE_MESSAGE_WORDS - 2] =
		(uint64_t)message->tag << 32 | (uint32_t)message->peer;
	record.words[TRACE_MESSAGE_WORDS - 1] = (uint64_t)message->action << 32 | message->type;

	if (!trace || !trace_reserve(thread, &trace->calls))
		return;

	/* Loops repeat their calls, and a repeat need not pass through the ring. */
	uint64_t mixed = message->request + (message->count << 12) + (message->comm << 4) +
			 record.words[TRACE_MESSAGE_WORDS - 2] * 257 +
			 ((uint64_t)message->action << 24);
	uint32_t slot = hash_word(mixed, TRACE_SLOT_BITS);
	volatile uint64_t *known = trace->slots[slot];
	uint64_t difference = 0;

#pragma GCC unroll 8
	for (int i = 0; i < TRACE_MESSAGE_WORDS; i++)
		difference |= known[i] ^ record.words[i];
	if (!difference) {
		trace_append(&trace->calls, slot << 3 | TRACE_SAME_MESSAGE, NULL, 0);
		return;
	}
	trace_append(&trace->calls, slot << 3 | TRACE_MESSAGE, record.words, TRACE_MESSAGE_WORDS);
#pragma GCC unroll 8
	for (int i = 0; i < TRACE_MESSAGE_WORDS; i++)
		known[i] = record.words[i];
}

/* Returns a token for trace_task_started(), on any thread; 0 without a timeline. */
static inline uint64_t trace_task_submitted(struct rt_thread *thread, uint64_t ticks)
{
	if (!trace_is_on(thread))
		return 0;

	uint16_t serial = (uint16_t)trace_thread(thread)->serial;

	trace_write(thread, &trace_thread(thread)->calls, ticks, TRACE_SUBMIT, NULL, 0);
	return ticks << TRACE_TOKEN_THREAD_BITS | serial;
}

/* Directly before entering the task's node. */
static inline void trace_task_started(struct rt_thread *thread, uint64_t token)
{
	if (trace_is_on(thread) && token)
		trace_write(thread, &trace_thread(thread)->calls, trace_thread(thread)->calls.ticks,
			    TRACE_TASK, &token, 1);
}

/*
 * For the signal handler. `node` is what target_sample_path() takes. The weight is in the unit of
 * the samples' metric: for time, the nanoseconds that the sample stands for, overruns included.
 */
static inline SIGNAL_SAFE void trace_sample(struct rt_thread *thread, shm_offset node,
					    uint64_t weight)
{
	if (trace_is_on(thread))
		trace_write(thread, &trace_thread(thread)->samples, clock_ticks(), TRACE_SAMPLE,
			    (uint64_t[]){node, weight}, 2);
}
