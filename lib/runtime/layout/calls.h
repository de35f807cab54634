/*
 * calls.h: each thread's tree of measured things: instrumented functions, MPI calls, regions, tasks
 * and OpenMP constructs, all in one tree.
 *
 * Time is charged to the current node whenever the current node changes, so nodes hold their own
 * time only, and the collector completes a stopped or killed thread by charging the time since.
 */
#pragma once

#include "runtime/layout/shm.h"

enum call_kind {
	CALL_ROOT,
	CALL_FUNCTION,
	CALL_MPI,
	CALL_REGION,
	CALL_PARALLEL,
	CALL_TASK,
	CALL_WAIT,
	CALL_KINDS
};

/* A tag holds the kind, and above it 24 bits that the kind's owner may use to tell nodes apart. */
#define CALL_TAG(kind, variant) ((uint32_t)(kind) | (uint32_t)(variant) << 8)
#define CALL_KIND(tag) ((tag)&0x7f)
#define CALL_VARIANT(tag) ((tag) >> 8)
#define CALL_STALE 0x80 /* a library was closed since the key was last seen in `module` */

/* The kind's owner may ask for more bytes directly after a node. */
struct shm_call {
	uint64_t key; /* with the tag, tells it from its siblings: usually an address */
	uint32_t tag;
	uint16_t frame_bytes; /* the smallest stack frame that a function was seen to have */
	bool untimed; /* it is counted, and the nearest timed node above it is charged */
	bool repeats; /* a node above it has the same key and tag */
	uint64_t count, self_ticks;
	shm_offset parent;
	shm_offset scope; /* the nearest region, task or wait at or above it, for samples */
	_Atomic shm_offset first_child;
	shm_offset next_sibling;
	shm_offset module; /* the binary that held the key's address when the node was made */
	shm_offset detail; /* a function's struct shm_function, or a name */
};

/* The variants of parallel regions and tasks: what their key is. A region's is always a name's. */
enum call_key { KEY_NAME_HASH, KEY_FUNCTION, KEY_RETURN_ADDRESS };

/* The key of a CALL_WAIT node. */
enum wait_reason { WAITS_FOR_TASKS, WAITS_AT_BARRIER, WAITS_FOR_LOCK, WAIT_REASONS };

/* Follows a CALL_FUNCTION node. */
struct shm_function_call {
	uint64_t timed_count; /* the calls that read the clock */
	shm_offset same_function; /* the thread's next node of this function */
	uint32_t allowance; /* calls taken in advance from its function's calls_to_review */
};

/* Follows a CALL_PARALLEL node. */
struct shm_parallel_call {
	uint64_t largest_team; /* 0 on a worker */
};

/* Follows a CALL_TASK node, and covers the tasks that have stopped. */
struct shm_task_call {
	uint64_t total_ticks, max_ticks;
	uint64_t inverse_min_ticks; /* complemented, so that zero means none */
	uint64_t latency_ticks, submitted;
};

/* What one thread knows of one instrumented function, whatever called it. */
struct shm_function {
	int64_t calls_to_review; /* the runtime decides on throttling when it falls below 0 */
	_Atomic bool excluded; /* set by the collector */
	bool throttled;
	bool is_near_review; /* so its nodes get one call at a time */
	shm_offset older;
	shm_offset newest_call; /* the first of the list of its nodes */
};

enum mismatch {
	MISMATCH_FUNCTION_EXIT, /* an end with no beginning on that thread */
	MISMATCH_REGION_END,
	MISMATCH_TASK_STOP,
	MISMATCH_WAIT_END,
	MISMATCH_UNCOUNTED, /* calls in a signal handler that found no room */
	MISMATCH_OTHER_OPENMP_TOOL,
	MISMATCHES
};

/* The process's SHM_CALLS part. */
struct shm_calls {
	uint64_t throttle_calls; /* 0 turns throttling off */
	uint64_t throttle_ticks;
	_Atomic shm_offset newest_function;
	/* What CALIBRATION_CALLS calls add on this machine; 0 until a function has been called. */
	_Atomic uint64_t timed_ticks, untimed_ticks;
	_Atomic uint64_t mismatches[MISMATCHES];
	_Atomic shm_offset stray_region; /* the name of the first that ended without beginning */
};

enum { CALIBRATION_CALLS = 64, NAME_LIMIT_BYTES = 1024 };
