/* interpose.c: the calls that could get in the way of the sample signal, or bear on its source. */
#include <sched.h>

#include "runtime/core/state.h"

/* The first call installs glibc's handler, which ignores our signals until we take it back. */
EXPORT int pthread_cancel(pthread_t thread)
{
	int failure = NEXT(pthread_cancel)(thread);

	if (sampler_settings.period_ns)
		signal_claim();
	return failure;
}

/* An alternate stack may have no room for a second signal frame, so samples wait meanwhile. */
static bool needs_shield(const struct sigaction *action)
{
	const size_t roomy_bytes = 32 << 10;
	stack_t alternate = {0};

	/* A handler with SA_NODEFER may leave by a jump that does not restore the mask. */
	return (action->sa_flags & (SA_ONSTACK | SA_NODEFER)) == SA_ONSTACK &&
	       SYS(sigaltstack, NULL, &alternate) == 0 && alternate.ss_size < roomy_bytes;
}

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	struct sigaction shielded;

	if (action && needs_shield(action)) {
		shielded = *action;
		shielded.sa_mask.__val[0] |= SIGNAL_BIT(SAMPLE_SIGNAL);
		action = &shielded;
	}

	int result = NEXT(sigaction)(number, action, old);

	if (result == 0 && old && old->sa_flags & SA_ONSTACK)
		old->sa_mask.__val[0] &= ~SIGNAL_BIT(SAMPLE_SIGNAL);
	return result;
}

static int (*next_sched_yield)(void);

/* Lets a tick tell how long the thread has run: see source.c. Code after the call would run cold.
 */
EXPORT int sched_yield(void)
{
	if (!next_sched_yield)
		return (int)SYS(sched_yield);
	rt_local.yields.count++;
	rt_local.yields.last_at = clock_ticks();
	return next_sched_yield();
}

/* These may be called from a signal handler or an allocator, where dlsym() may not. */
static __attribute__((constructor)) void find_next_definitions(void)
{
	struct sigaction unused;

	sigaction(SIGINT, NULL, &unused);
	next_sched_yield = NEXT(sched_yield);
}
