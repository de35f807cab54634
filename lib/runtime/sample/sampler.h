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

/* What takes a thread's samples of time. */
enum sampler_mode {
	ON_TIMER, /* a timer on its CPU time; a late signal stands for more */
	COUNTING_TICKS, /* the ticks that find it running, which all stand for the same time */
	ON_PRECISE_CLOCK, /* a perf clock in user code, and ticks in the kernel */
};

/* How ticks have found the thread of late. The scores rise with each case, and fall without. */
struct run_history {
	uint64_t signal_at; /* the last tick's, by clock_ticks() */
	int64_t cpu_ns; /* as of then, unless ON_TIMER */
	int64_t breaks_ns; /* a score of time away from its core */
	int64_t calm_ticks, calm_needed; /* with few breaks, before it goes back ON_TIMER */
	int64_t doubt; /* a score of ticks that came long after it last yielded */
	int64_t most_doubt; /* that such ticks can raise, unless COUNTING_TICKS */
	int64_t tally_cpu_ns, tally_found_ns; /* the two clocks when their comparison began */
	bool lacks_precise_clock;
};

/* A thread's calls of sched_yield() since the last tick that found it. */
struct yields {
	volatile uint64_t last_at; /* by clock_ticks() */
	volatile uint32_t count;
};

/* A thread's own. Large members come last, so that pages that are not needed stay untouched. */
struct sampler {
	struct sample_thread *shared;
	bool is_running, is_main, rules_are_stale, has_backtraced, clock_has_fired;
	enum sampler_mode mode;
	int timer; /* -1 if there is none */
	void *event_page; /* NULL if there is none */
	uintptr_t stack_low, stack_high;
	uintptr_t mapped_low; /* all from here to stack_high can be read */
	int64_t kernel_ns; /* the thread's time in the kernel that samples have stood for */
	int64_t counted_ns; /* its time that they have stood for, unless ON_TIMER */
	int64_t due_ns; /* as in struct sample_thread */
	struct run_history history;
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

static inline int64_t least(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static inline int64_t greatest(int64_t a, int64_t b)
{
	return a > b ? a : b;
}

/* timer.c */
void sampler_init(struct shm_header *shm);
/* `stack_bytes` is 0 if it is not known. */
void sampler_start(struct sampler *sampler, size_t stack_bytes);
/* These three change the thread's mode. Two fail with -errno. */
SIGNAL_SAFE long sampler_use_timer(struct sampler *sampler, uint64_t first_ns);
SIGNAL_SAFE void sampler_count_ticks(struct sampler *sampler);
SIGNAL_SAFE long sampler_start_precise(struct sampler *sampler);
/* While counting ticks: sets when the collector is to take the thread for one that they miss. */
SIGNAL_SAFE void sampler_expect_tick(struct sampler *sampler, int64_t cpu_ns);
void sampler_restart_in_child(struct sampler *sampler);
void sampler_stop(struct sampler *sampler);

/* signal.c */
void signal_claim(void);
SIGNAL_SAFE void signal_guard_queue(void);

/* source.c: follows each signal, and moves the thread between the modes. */
SIGNAL_SAFE void sampler_begin_choosing(struct sampler *sampler);
SIGNAL_SAFE void sampler_choose_source(struct sampler *sampler, const siginfo_t *info,
				       const ucontext_t *context);

/* weight.c: what a signal stands for; 0 if it is to be ignored. */
SIGNAL_SAFE uint64_t sampler_weigh(struct sampler *sampler, const siginfo_t *info);
/* The calling thread's time, and its time in the kernel, as the kernel's ticks have found them. */
SIGNAL_SAFE int64_t sampler_found_ns(void);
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
