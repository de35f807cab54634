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
#define CALL_KIND(tag) ((tag)&0xff)

/* The kind's owner may ask for more bytes directly after a node. */
struct shm_call {
	uint64_t key; /* with the tag, tells it from its siblings: usually an address */
	uint32_t tag;
	shm_offset parent;
	uint64_t self_ticks, count;
	_Atomic shm_offset first_child;
	shm_offset next_sibling;
	shm_offset likely_child; /* the child to try first */
	shm_offset likely_next; /* the sibling that followed it last time */
	shm_offset scope; /* the nearest region at or above it, under which samples are kept */
	shm_offset module; /* the binary that held the key's address when the node was made */
};
