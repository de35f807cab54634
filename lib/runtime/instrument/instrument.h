/* instrument.h: what the parts behind the compilers' -finstrument-functions hooks share. */
#pragma once

#include "runtime/core/spans.h"

EXPORT void __cyg_profile_func_enter(void *function, void *return_address);
EXPORT void __cyg_profile_func_exit(void *function, void *return_address);

static inline struct shm_function_call *function_call(const struct shm_call *call)
{
	return (struct shm_function_call *)(call + 1);
}

/* throttle.c */

/* Joins a new node to the thread's record of its function. False if memory is full. */
bool throttle_register(struct rt_thread *thread, struct shm_call *call);
/*
 * For a node with no allowance left. Makes it untimed if its function is excluded, or has become
 * too small to time; else gives it more. Other calls thus stay off the function's cache line.
 */
void throttle_review(struct rt_thread *thread, struct shm_call *call);

/* skipped.c: functions that were left without a return. */

/* Closes the functions that cannot be among the callers of `entry`, which is not yet a span. */
void skipped_close(struct rt_thread *thread, const struct span *entry);
/* Closes these and all functions above, whose last stretch of time goes to their caller. */
void skipped_close_from(struct rt_thread *thread, struct span *lowest);

/* interrupts.c: calls in a signal handler that found the spans claimed. They are only counted. */

SIGNAL_SAFE void interrupts_enter(uintptr_t function);
SIGNAL_SAFE void interrupts_exit(void);
/* Adds them to the tree, below the current node, and releases the spans. */
void interrupts_settle(void);
/* After a jump out of the handler. */
void interrupts_abandon(void);

/* calibrate.c */

/* Measures what the hooks cost, once in each process. The caller has claimed the spans. */
void calibrate(struct rt_thread *thread);
