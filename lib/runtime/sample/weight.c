/* weight.c: how much time a signal stands for. Signal-safe. */
#include "runtime/core/state.h"

enum {
	/* The calling thread's clocks that the kernel advances by whole ticks. */
	CLOCK_USER_AND_KERNEL = ~0 * 8 + 4,
	CLOCK_USER = ~0 * 8 + 5,
	/* One signal stands for at most this many ticks that did not find the thread running. */
	MISSED_TICK_LIMIT = 8,
};

static SIGNAL_SAFE int64_t least(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

SIGNAL_SAFE int64_t sampler_kernel_ns(void)
{
	return sys_clock_ns(CLOCK_USER_AND_KERNEL) - sys_clock_ns(CLOCK_USER);
}

/* The part of that time that no sample has stood for. */
static SIGNAL_SAFE int64_t take_kernel_ns(struct sampler *sampler)
{
	int64_t new_ns = sampler_kernel_ns() - sampler->kernel_ns;

	/* Less than a tick is the skew between the two readings. */
	if (new_ns < (int64_t)sampler_settings.tick_ns / 2)
		return 0;
	sampler->kernel_ns += new_ns;
	return new_ns;
}

/*
 * Beside the precise clock, a tick counts only if it found the thread in the kernel; or before the
 * clock's first signal, which a short thread never gets.
 */
static SIGNAL_SAFE int64_t weigh_kernel_tick(struct sampler *sampler)
{
	int64_t found_ns = take_kernel_ns(sampler);

	if (!found_ns)
		return sampler->clock_has_fired ? 0 : (int64_t)sampler_settings.tick_ns;

	int64_t cpu_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	int64_t uncounted_ns = cpu_ns - sampler->counted_ns;

	/* If ticks miss the thread, then what the precise clock has not seen is the kernel's. */
	if (sys_clock_ns(CLOCK_USER_AND_KERNEL) < cpu_ns - cpu_ns / 8 && uncounted_ns > found_ns)
		return least(uncounted_ns, found_ns * MISSED_TICK_LIMIT);
	return found_ns;
}

static SIGNAL_SAFE int64_t weigh_timer(struct sampler *sampler, int overruns)
{
	int64_t period_ns = (int64_t)sampler_settings.period_ns;
	int64_t tick_ns = (int64_t)sampler_settings.tick_ns, late_ns = overruns * period_ns;

	/* A thread that is shorter than a tick is found by one only now and then. */
	if (!overruns)
		return period_ns > tick_ns ? period_ns : tick_ns;
	/* After a long system call this is the place. After the signal was held back it is not. */
	if (late_ns > MISSED_TICK_LIMIT * tick_ns)
		late_ns = least(late_ns, take_kernel_ns(sampler));
	return period_ns + late_ns;
}

/* The collector's prompt comes in place of a timer signal that is overdue. */
static SIGNAL_SAFE int64_t weigh_prompt(const struct sampler *sampler)
{
	int64_t late_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - sampler->due_ns;

	if (late_ns < 0)
		return 0;
	return (int64_t)sampler_settings.period_ns +
	       least(late_ns, MISSED_TICK_LIMIT * (int64_t)sampler_settings.tick_ns);
}

SIGNAL_SAFE uint64_t sampler_weigh(struct sampler *sampler, const siginfo_t *info)
{
	if (info->si_code == POLL_HUP)
		return sampler->due_ns ? weigh_prompt(sampler) : 0;
	if (!sampler->event_page)
		return info->si_code == SI_TIMER ? weigh_timer(sampler, info->si_overrun) : 0;

	int64_t weight = info->si_code == SI_TIMER ? weigh_kernel_tick(sampler)
						   : (int64_t)sampler_settings.event.sample_period;

	sampler->clock_has_fired |= info->si_code != SI_TIMER;
	sampler->counted_ns += weight;
	return weight;
}
