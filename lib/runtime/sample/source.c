/*
 * source.c: chooses between the kernel's ticks and the precise clock. Signal-safe.
 *
 * Ticks cost no interrupt of their own, and are fair to a thread that runs through many. One that
 * shares a core, or wakes by the clock, runs in step with them. They then see a skewed part of its
 * work, which shows in late signals; or none of it, which the collector notices.
 */
#include "runtime/core/state.h"

enum {
	LATE_TICK_POINTS = 4,
	LATENESS_LIMIT = LATE_TICK_LIMIT * LATE_TICK_POINTS - 2,
	FIRST_STRETCH_TICKS = 64,
	LONGEST_STRETCH_TICKS = 1 << 16,
	/* Ticks are fair again if they count the thread's time to within this part of it. */
	FAIR_SHARE = 16,
};

static SIGNAL_SAFE void begin_stretch(struct stretch *stretch)
{
	stretch->start_cpu_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	stretch->ticks = 0;
}

/* Each stay is longer than the last, since opening a perf event can take milliseconds. */
static SIGNAL_SAFE void turn_to_precise(struct sampler *sampler)
{
	struct stretch *stretch = &sampler->stretch;

	sampler_start_precise(sampler);
	if (stretch->length_ticks < LONGEST_STRETCH_TICKS)
		stretch->length_ticks = stretch->length_ticks * 2 ?: FIRST_STRETCH_TICKS;
	begin_stretch(stretch);
}

static SIGNAL_SAFE void watch_lateness(struct sampler *sampler, int64_t overruns)
{
	int64_t period_ns = (int64_t)sampler_settings.period_ns;
	int64_t late_ticks = overruns * period_ns / (int64_t)sampler_settings.tick_ns;

	sampler->due_ns += (1 + overruns) * period_ns;
	if (late_ticks)
		sampler->lateness += LATE_TICK_POINTS * late_ticks;
	else if (sampler->lateness)
		sampler->lateness--;
	if (sampler->lateness > LATENESS_LIMIT)
		turn_to_precise(sampler);
}

static SIGNAL_SAFE void watch_stretch(struct sampler *sampler)
{
	struct stretch *stretch = &sampler->stretch;

	if (++stretch->ticks < stretch->length_ticks)
		return;

	struct stretch past = *stretch;

	begin_stretch(stretch);

	int64_t found_ns = past.ticks * (int64_t)sampler_settings.tick_ns;
	int64_t error_ns = stretch->start_cpu_ns - past.start_cpu_ns - found_ns;

	if (error_ns < found_ns / FAIR_SHARE && -error_ns < found_ns / FAIR_SHARE)
		sampler_return_to_ticks(sampler);
}

SIGNAL_SAFE void sampler_choose_source(struct sampler *sampler, const siginfo_t *info)
{
	if (sampler_settings.source != SAMPLE_ON_TICKS)
		return;
	if (sampler->due_ns && info->si_code == POLL_HUP)
		turn_to_precise(sampler);
	else if (sampler->due_ns && info->si_code == SI_TIMER)
		watch_lateness(sampler, info->si_overrun);
	else if (sampler->event_page && info->si_code == SI_TIMER)
		watch_stretch(sampler);
	atomic_store_explicit(&sampler->shared->due_ns, sampler->due_ns, memory_order_relaxed);
}
