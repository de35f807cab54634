/*
 * runtime.h: what the parts of the preloaded library share.
 *
 * libhpcprof.so holds all but MPI. libhpcprof-mpi.so holds MPI, and reaches the core through the
 * names marked SHARED. Nothing here takes a lock, calls malloc, changes errno or ends the program.
 */
#pragma once

#include <stddef.h>

#include "runtime/layout/shm.h"

#define EXPORT __attribute__((visibility("default"))) /* a hook that programs call */
#define SHARED EXPORT /* between our libraries; named hpcprof_rt_* */
#define SIGNAL_SAFE
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* A relaxed load. After a real one, GCC forgets all that it had read from memory. */
#define PEEK(atomic) (*(const volatile __typeof__((void)0, (atomic)) *)&(atomic))

/* In place of a worker's outer frames: the call path that opened its OpenMP region. */
struct stack_graft {
	const uintptr_t *pcs; /* innermost first */
	uint32_t depth;
	uintptr_t from_sp; /* the worker's frames at or above this address give way */
};

/*
 * A thread's private state. All zeros in a new thread, and again in the child of a fork. A thread
 * that takes over an ended thread's shared block (see shm.h) gets its parts too.
 */
struct rt_thread {
	struct shm_header *shm; /* NULL until the thread is measured */
	struct shm_thread *shared;
	struct shm_call *current; /* see calls.h */
	void *parts[SHM_PARTS]; /* each part's own state for this thread */
	const struct stack_graft *graft;
	/* The most that the thread's own stack can span; both 0 if that is not known. */
	uintptr_t stack_low, stack_high;
};

SHARED extern __thread struct rt_thread hpcprof_rt_thread
	__attribute__((tls_model("initial-exec")));

/* Attaches the process and the thread if need be. NULL if it cannot be measured. */
SHARED struct rt_thread *hpcprof_rt_attach(void);

static inline struct rt_thread *rt_thread(void)
{
	return likely(hpcprof_rt_thread.shm) ? &hpcprof_rt_thread : hpcprof_rt_attach();
}

ALWAYS_INLINE uint32_t hash_word(uint64_t value, int bits)
{
	return (uint32_t)(value * 0x9e3779b97f4a7c15 >> (64 - bits));
}

static inline void *rt_at(const struct rt_thread *thread, shm_offset offset)
{
	return (char *)thread->shm + offset;
}

static inline shm_offset rt_offset(const struct rt_thread *thread, const void *block)
{
	return (shm_offset)((const char *)block - (const char *)thread->shm);
}

/* Zeroed shared memory on the thread's own cache lines, never freed. NULL when it is full. */
SHARED SIGNAL_SAFE void *hpcprof_rt_alloc(struct rt_thread *thread, size_t bytes);

/* The block that describes the binary at this address, or 0. */
SHARED SIGNAL_SAFE shm_offset hpcprof_rt_module(struct rt_thread *thread, uintptr_t address);

/* The caller's return addresses, innermost first, with the thread's graft. Returns how many. */
SHARED size_t hpcprof_rt_backtrace(struct rt_thread *thread, uintptr_t *pcs, size_t most);

/* How to step out of the frame that a return address lies in. The offsets are from its CFA. */
struct rt_frame_rule {
	int32_t cfa_offset; /* from the stack or frame pointer */
	int16_t return_offset, fp_offset; /* the latter is 0 if the frame pointer is left alone */
	bool from_fp;
};

/* False if it takes more than that. */
SHARED bool hpcprof_rt_frame_rule(struct rt_thread *thread, uintptr_t return_address,
				  struct rt_frame_rule *rule);

/* What a part must do at the core's events. Any may be NULL. Register from a constructor. */
struct rt_hooks {
	void (*thread_ends)(struct rt_thread *thread);
	void (*forked)(void); /* in the child: the old shared memory is gone */
	void (*library_closed)(void); /* addresses may come to mean other code */
	struct rt_hooks *next;
};

SHARED void hpcprof_rt_register(struct rt_hooks *hooks);

/* For the API and MPI_Pcontrol: acts on the whole process, its counters included. */
SHARED void hpcprof_rt_set_paused(bool paused);
