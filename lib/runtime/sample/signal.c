/* signal.c: shares the sample signal with the C library. Signal-safe. */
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

	if (info->si_code == SI_TIMER || info->si_code == POLL_IN || info->si_code == POLL_HUP) {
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
SIGNAL_SAFE void signal_guard_queue(void)
{
	struct kernel_action found = {0};
	struct kernel_action ours = {on_full_queue, SA_SIGINFO | SA_RESTART | RESTORER_FLAG,
				     return_from_signal};

	SYS(rt_sigaction, SIGIO, NULL, &found, sizeof(found.mask));
	if (!found.handler)
		SYS(rt_sigaction, SIGIO, &ours, NULL, sizeof(ours.mask));
}
