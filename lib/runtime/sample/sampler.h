/* sampler.h: interrupts each thread as it uses the processor, and adds its stack to its tree. */
#pragma once

#include <signal.h>

#include "runtime/core/runtime.h"
#include "runtime/layout/sample.h"
#include "runtime/unwind/unwind.h"

/* A step of the path that was stored last. The next one mostly starts the same way. */
struct path_step {
	uintptr_t address;
	shm_offset module, node;
};

struct own_unwinder {
	uint32_t unloads; /* as of its last walk */
	struct reader scratch;
	struct unwinder unwinder;
};

/* Some time on the precise clock, after which the thread may go back to ticks. */
struct stretch {
	int64_t start_cpu_ns;
	unsigned ticks, length_ticks;
};

/* A thread's own. Large members come last, so that pages that are not needed stay untouched. */
struct sampler {
	struct sample_thread *shared;
	bool is_running, is_main, rules_are_stale, has_backtraced, clock_has_fired;
	int timer; /* -1 if there is none */
	void *event_page; /* NULL if there is none */
	uintptr_t stack_low, stack_high;
	uintptr_t mapped_low; /* all from here to stack_high can be read */
	int64_t kernel_ns; /* the thread's time in the kernel that samples have stood for */
	int64_t counted_ns; /* its CPU time that they have stood for, under the precise clock */
	int64_t due_ns; /* as in struct sample_thread */
	int64_t lateness; /* rises with each late timer signal, and falls with the others */
	struct stretch stretch;
	uint64_t last_signal_end; /* by clock_ticks() */
	unsigned signals_in_a_row;
	size_t last_depth;
	struct own_unwinder for_samples;
	struct path_step last_path[STACK_KEEP_LIMIT + 4];
	struct stack_frame frames[STACK_WALK_LIMIT + 2];
	/* The handler may interrupt hpcprof_rt_backtrace(). */
	struct own_unwinder for_backtraces;
	struct stack_frame backtrace_frames[STACK_KEEP_LIMIT];
};

/* A private copy, which the child of a fork needs before it has shared memory. */
extern struct sample_settings sampler_settings;

/* timer.c */
void sampler_init(struct shm_header *shm);
/* `stack_bytes` is 0 if it is not known. */
void sampler_start(struct sampler *sampler, size_t stack_bytes);
/* Samples user time by a perf clock, and only the kernel's by the timer. Fails with -errno. */
SIGNAL_SAFE long sampler_start_precise(struct sampler *sampler);
SIGNAL_SAFE void sampler_return_to_ticks(struct sampler *sampler);
void sampler_restart_in_child(struct sampler *sampler);
void sampler_stop(struct sampler *sampler);

/* signal.c */
void signal_claim(void);
SIGNAL_SAFE void signal_guard_queue(void);

/* source.c: follows each signal, and moves the thread between ticks and the precise clock. */
SIGNAL_SAFE void sampler_choose_source(struct sampler *sampler, const siginfo_t *info);

/* weight.c: what a signal stands for; 0 if it is to be ignored. */
SIGNAL_SAFE uint64_t sampler_weigh(struct sampler *sampler, const siginfo_t *info);
/* The calling thread's time in the kernel, as the kernel's ticks have found it. */
SIGNAL_SAFE int64_t sampler_kernel_ns(void);

/* handler.c */
SIGNAL_SAFE void sampler_attach(struct rt_thread *thread, struct sampler *sampler);
SIGNAL_SAFE void sampler_on_signal(const siginfo_t *info, const ucontext_t *context);
/* Unwinds from the context, and returns the leaf for the sample; NULL if memory is full. */
SIGNAL_SAFE struct sample_leaf *sampler_locate(struct rt_thread *thread, struct sampler *sampler,
					       const ucontext_t *context);

/* tree.c: the leaf of the `depth` frames in sampler->frames, which it may change. */
SIGNAL_SAFE struct sample_leaf *tree_find(struct rt_thread *thread, struct sampler *sampler,
					  size_t depth);
