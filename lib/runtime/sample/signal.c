/* signal.c: shares the sample signal with the C library, which cancels threads by it. */
#include "runtime/core/state.h"

/* glibc's sigaction() refuses this signal, so the kernel's own form is needed. */
struct kernel_action {
	void (*handler)(int, siginfo_t *, void *);
	unsigned long flags;
	void (*restorer)(void);
	uint64_t mask;
};

static struct kernel_action library_action;

#if defined(__x86_64__)
enum { RESTORER_FLAG = 0x04000000 };
/* Unwinders know a signal frame by exactly these instructions, if no table covers them. */
__asm__(".pushsection .text; nop; .hidden return_from_signal; .type return_from_signal, @function;"
	"return_from_signal: movq $15, %rax; syscall; .popsection");
__attribute__((visibility("hidden"))) void return_from_signal(void);
#else
enum { RESTORER_FLAG = 0 };
#define return_from_signal NULL
#endif

static SIGNAL_SAFE void on_signal(int number, siginfo_t *info, void *context)
{
	const ucontext_t *interrupted = context;

	if (info->si_code == SI_TIMER || info->si_code == POLL_IN) {
		sampler_on_signal(info, interrupted);
	} else if (library_action.flags & SA_SIGINFO) {
		sys_mask_signals(SIG_SETMASK,
				 interrupted->uc_sigmask.__val[0] | SIGNAL_BIT(number));
		library_action.handler(number, info, context);
	}
}

void signal_claim(void)
{
	struct kernel_action found = {0};
	struct kernel_action ours = {on_signal, SA_SIGINFO | SA_RESTART | RESTORER_FLAG,
				     return_from_signal, UINT64_MAX};

	SYS(rt_sigaction, SAMPLE_SIGNAL, NULL, &found, sizeof(found.mask));
	if (found.handler == on_signal)
		return;
	library_action = found;
	ours.flags |= found.flags & SA_ONSTACK;
	SYS(rt_sigaction, SAMPLE_SIGNAL, &ours, NULL, sizeof(ours.mask));
}

static SIGNAL_SAFE void on_full_queue(int number, siginfo_t *info, void *context)
{
	(void)context;
	if (info->si_code == SI_KERNEL)
		return;
	SYS(rt_sigaction, number, &(struct kernel_action){0}, NULL, sizeof(uint64_t));
	SYS(tkill, sys_thread_id(), number);
}

/*
 * If a thread holds a perf event's signals back until their queue is full, the kernel sends SIGIO,
 * which would end the program. Anyone else's SIGIO still does.
 */
void signal_guard_queue(void)
{
	struct kernel_action found = {0};
	struct kernel_action ours = {on_full_queue, SA_SIGINFO | SA_RESTART | RESTORER_FLAG,
				     return_from_signal};

	SYS(rt_sigaction, SIGIO, NULL, &found, sizeof(found.mask));
	if (!found.handler)
		SYS(rt_sigaction, SIGIO, &ours, NULL, sizeof(ours.mask));
}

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

/* sigaction() may be called from a signal handler, where dlsym() may not. */
static __attribute__((constructor)) void find_next_sigaction(void)
{
	struct sigaction unused;

	sigaction(SIGINT, NULL, &unused);
}
