/*
 * trace.h: the rings that carry a thread's events to the collector.
 *
 * A ring has one writer and one reader. A thread has two, since its signal handler may interrupt it
 * in the middle of an event. A record is a head word and the words that its kind adds. It never
 * wraps: it runs on into the slack, and the next starts where it would have started anyway.
 */
#pragma once

#include "runtime/layout/shm.h"

/* A head word: ticks since the last record << 32 | a node's offset, a multiple of 8 | the kind. */
enum trace_kind {
	TRACE_SWITCH, /* the node is current again */
	TRACE_ENTER, /* the node is called */
	TRACE_MESSAGE, /* + struct trace_message; in place of the node, the slot that it takes */
	TRACE_SAMPLE, /* + the sample's node, its weight */
	TRACE_SUBMIT,
	TRACE_TASK, /* + the token of the task that is entered next */
	TRACE_CLOCK, /* + ticks, the measured clock, the number of records dropped just before */
	TRACE_SAME_MESSAGE, /* the one in that slot, again */
	TRACE_KIND_MASK = 7,
};

/* What an MPI call did. One call may do several of these. */
enum trace_action {
	TRACE_ARGUMENTS, /* only to be shown: a probe, one-sided or file call, MPI_PROC_NULL */
	TRACE_SEND, /* starts a send */
	TRACE_SENT, /* completes the non-blocking send `request` */
	TRACE_POST, /* starts a receive, blocking or not; peer and tag may be TRACE_ANY */
	TRACE_RECEIVED, /* completes the receive `request`; with the real peer, tag and bytes */
	TRACE_PROBED, /* a blocking probe found a message; with the real peer and tag */
	TRACE_CANCELLED, /* `request` was cancelled */
	TRACE_FREED, /* `request` was freed while active */
	/* These start a collective. The peer is its root. */
	TRACE_ALL_TO_ALL, /* each needs all the others: barrier, allreduce, split, finalize */
	TRACE_FROM_ROOT, /* bcast, scatter */
	TRACE_TO_ROOT, /* reduce, gather */
	TRACE_AMONG_SOME, /* scans and neighbourhood collectives */
	TRACE_COLLECTED, /* completes the non-blocking collective `request` */
	TRACE_ACTIONS
};

enum { TRACE_ANY = -1, TRACE_UNKNOWN = -2 }; /* for a peer or a tag */

struct trace_message {
	uint64_t comm; /* the same on all of its members; 0 if there is none */
	uint64_t request; /* the handle; 0 in a blocking call */
	uint64_t count;
	uint64_t bytes; /* sent; those that arrived for TRACE_RECEIVED and TRACE_PROBED */
	uint64_t bytes_in; /* that a collective, one-sided or file call takes in */
	int32_t peer; /* a rank of MPI_COMM_WORLD */
	int32_t tag; /* in a collective: how many processes take part, of both groups */
	shm_offset type; /* the datatype's name, a string that never changes; or 0 */
	uint32_t action;
};

enum {
	TRACE_MESSAGE_WORDS = sizeof(struct trace_message) / sizeof(uint64_t),
	TRACE_SLOT_BITS = 8,
	TRACE_SLACK_WORDS = 16,
	TRACE_TOKEN_THREAD_BITS = 16, /* a token is the ticks, shifted, and the thread's serial */
};

/* A ring that fills up is followed by a larger one, so that quiet threads need little memory. */
struct trace_ring {
	_Alignas(64) _Atomic uint32_t written; /* words so far, modulo 2^32 */
	uint32_t size_words; /* a power of two */
	_Atomic shm_offset next;
	_Alignas(64) _Atomic uint32_t read; /* a futex */
	_Atomic uint32_t is_awaited;
	_Alignas(64) uint64_t words[];
};

/* The writer's end of a chain of rings. */
struct trace_stream {
	struct trace_ring *ring;
	uint32_t written, limit, mask; /* below the limit there is room for any record */
	_Atomic shm_offset first_ring;
	uint64_t ticks, clock; /* as of the last record */
	_Atomic uint64_t dropped; /* since the last record */
};

/* A thread's part. */
struct trace_thread {
	struct trace_stream calls, samples;
	uint32_t serial;
	uint64_t slots[1 << TRACE_SLOT_BITS][TRACE_MESSAGE_WORDS]; /* messages written lately */
};

/* The process's part. Without one, no timeline is recorded. */
struct trace_control {
	_Atomic uint32_t doorbell; /* a futex: raised to have the collector read the rings */
	_Atomic uint32_t stopped; /* the collector wants no more events */
	_Atomic uint32_t is_stuck; /* it was waited for in vain; it clears this when it returns */
	_Atomic uint32_t progress; /* goes up while it reads, whichever ring */
	_Atomic uint32_t threads;
	_Atomic uint64_t ring_bytes;
	_Atomic uint64_t waited_ticks; /* by all threads, for room in their rings */
};
