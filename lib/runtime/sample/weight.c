/* weight.c: how much time a signal stands for. Signal-safe. */
#include "runtime/core/state.h"

enum {
	/* The calling thread's clocks that the kernel advances by whole ticks. */
	CLOCK_USER_AND_KERNEL = ~0 * 8 + 4,
	CLOCK_USER = ~0 * 8 + 5,
	/* One signal stands for at most this many ticks that did not find the thread running. */
	MISSED_TICK_LIMIT = 8,
};

SIGNAL_SAFE int64_t sampler_found_ns(void)
{
	return sys_clock_ns(CLOCK_USER_AND_KERNEL);
}

SIGNAL_SAFE int64_t sampler_kernel_ns(void)
{
	return sampler_found_ns() - sys_clock_ns(CLOCK_USER);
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
	if (sampler_found_ns() < cpu_ns - cpu_ns / 8 && uncounted_ns > found_ns)
		return least(uncounted_ns, found_ns * MISSED_TICK_LIMIT);
	return found_ns;
}

/* After a long system call a late signal is at the right place. After being held back it is not. */
static SIGNAL_SAFE int64_t weigh_late(struct sampler *sampler, int64_t late_ns)
{
	if (late_ns > MISSED_TICK_LIMIT * (int64_t)sampler_settings.tick_ns)
		late_ns = least(late_ns, take_kernel_ns(sampler));
	return (int64_t)sampler_settings.period_ns + late_ns;
}

static SIGNAL_SAFE int64_t weigh_timer(struct sampler *sampler, int overruns)
{
	int64_t period_ns = (int64_t)sampler_settings.period_ns;

	/* A thread that is shorter than a tick is found by one only now and then. */
	if (!overruns)
		return greatest(period_ns, (int64_t)sampler_settings.tick_ns);
	return weigh_late(sampler, overruns * period_ns);
}

static SIGNAL_SAFE int64_t weigh_counted_tick(struct sampler *sampler)
{
	int64_t new_ns = sampler_found_ns() - sampler->counted_ns;
	int64_t late_ns = new_ns - (int64_t)sampler_settings.period_ns;

	if (new_ns <= 0 || late_ns < -(int64_t)sampler_settings.tick_ns / 2)
		return 0;
	sampler->counted_ns += new_ns;
	sampler->shared->chance_count++;
	return weigh_late(sampler, late_ns);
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
	if (!sampler->event_page && info->si_code != SI_TIMER)
		return 0;
	if (!sampler->event_page)
		return sampler->mode == ON_TIMER ? weigh_timer(sampler, info->si_overrun)
						 : weigh_counted_tick(sampler);

	int64_t weight = info->si_code == SI_TIMER ? weigh_kernel_tick(sampler)
						   : (int64_t)sampler_settings.event.sample_period;

	sampler->clock_has_fired |= info->si_code != SI_TIMER;
	sampler->counted_ns += weight;
	return weight;
}
