/* sample.h: the sampler's settings, and each thread's tree of sampled call paths. */
#pragma once

#include <linux/perf_event.h>

#include "runtime/layout/shm.h"

/* glibc keeps it for cancelling threads, and lets no program block, catch or wait for it. */
enum { SAMPLE_SIGNAL = 32 };

/* The collector takes a thread for one that ticks miss when a sample is this many ticks late. */
enum { LATE_TICK_LIMIT = 3 };

enum sample_source {
	SAMPLE_ON_TICKS, /* a timer on the thread's CPU time, which the kernel checks at its tick */
	SAMPLE_PRECISELY, /* `event` is a clock for user time; the timer covers the kernel's */
	SAMPLE_ON_EVENT,
};

/* The process's part. */
struct sample_settings {
	uint32_t source;
	uint32_t on_wall_clock; /* the collector samples blocked threads too */
	uint64_t period_ns, tick_ns;
	uint64_t queued_gap; /* by clock_ticks(): a signal this soon after the last was queued */
	double ns_per_clock_tick;
	struct perf_event_attr event;
	_Atomic int32_t timer_error, event_error; /* errno, if a thread could not get one */
};

/* In place of a module, for what is not code in a binary. */
enum sample_mark {
	MARK_UNKNOWN_CODE = 0,
	MARK_LEAF = 1, /* added to the module of the innermost frame */
	MARK_SCOPE = 2, /* the address is the offset of a region's struct shm_call */
	MARK_BROKEN = 4,
	MARK_CUT = 6,
	MARK_OMITTED = 8,
	MARK_TOO_MANY_PATHS = 10,
	MARK_LIMIT = 12,
};

/* Siblings form a digital search tree on the hash of their addresses. */
struct sample_node {
	uint32_t address; /* the low half: the module tells the rest */
	shm_offset module;
	shm_offset parent;
	union {
		_Atomic shm_offset children;
		uint32_t into_function; /* of a leaf */
	};
	_Atomic shm_offset siblings[2];
};

/* A node with MARK_LEAF. */
struct sample_leaf {
	struct sample_node node;
	uint64_t count;
	uint64_t weight; /* nanoseconds or events */
};

/* A thread's part. Only the thread's signal handler changes the tree. */
struct sample_thread {
	struct sample_node root;
	_Atomic shm_offset latest;
	uint32_t node_count;
	uint64_t paused_weight, paused_count;
	uint64_t chance_count; /* samples that fell on the thread by chance, not as its time came
				  due */
	uint64_t unfair_ticks; /* that found it in need of the precise clock, which it could not get
				*/
	_Atomic int64_t due_ns; /* the CPU time of its next sample; 0 if ticks cannot miss it */
	uint64_t startup_ns; /* CPU time from before sampling began */
};

enum {
	STACK_WALK_LIMIT = 8192, /* frames; the outer ones are cut off */
	STACK_KEEP_LIMIT = 1024, /* frames; the middle ones are omitted */
};
