/*
 * source.c: chooses each thread's sample source. Signal-safe.
 *
 * Ticks cost no interrupt of their own, and are fair to a thread that runs through many in a row.
 * One that shares a core or waits for the clock starts in step with them, so they find it at the
 * same points of its work each time. It needs the precise clock, which slows every switch of
 * threads. Threads that yield to each other after short runs switch most, and need it least: no
 * tick ends their runs, so none starts the next.
 */
#include "runtime/core/state.h"

enum {
	/* Ticks are fair if at most one in so many comes after a break, or in a long run. */
	TOLERATED_SHARE = 8,
	/* From one yield to the next, over several threads' runs. A time slice is some 2 ms. */
	MEAN_ROUND_NS = 500000,
	LONGEST_ROUND_NS = 2000000,
	LONG_RUN_LIMIT = TOLERATED_SHARE * 7 / 2,
	/* Each wait is longer than the last, since opening a perf event can take milliseconds. */
	FIRST_CALM_TICKS = 64,
	LONGEST_CALM_TICKS = 1 << 16,
	/* How many ticks must find it in short runs, before they are counted. */
	FIRST_DOUBT = 4,
	MOST_DOUBT = 128,
	TALLY_TICKS = 1024,
	/* How far the count of ticks may stray, to begin counting them and to go on. */
	LIKELY_VARIANCES = 2,
	POSSIBLE_VARIANCES = 12,
};

static SIGNAL_SAFE int64_t ns_between(uint64_t earlier, uint64_t later)
{
	return (int64_t)((double)(int64_t)(later - earlier) * sampler_settings.ns_per_clock_tick);
}

/* Spinning until a set time is a break in all but name, if ticks keep finding the thread at it. */
static SIGNAL_SAFE void note_clock_watching(struct run_history *history, const ucontext_t *context)
{
	struct registers registers;

	registers_from_context(&registers, context);
	if (registers.pc - rt_process.vdso_start < rt_process.vdso_bytes)
		history->breaks_ns += greatest((int64_t)sampler_settings.period_ns,
					       (int64_t)sampler_settings.tick_ns) *
				      3 / TOLERATED_SHARE;
}

SIGNAL_SAFE void sampler_begin_choosing(struct sampler *sampler)
{
	sampler->history = (struct run_history){.signal_at = clock_ticks(),
						.calm_needed = FIRST_CALM_TICKS / 2,
						.doubt = FIRST_DOUBT,
						.most_doubt = FIRST_DOUBT};
}

/* Whether the thread keeps leaving its core. It has used `cpu_ns` since the last tick's signal. */
static SIGNAL_SAFE bool has_many_breaks(struct run_history *history, uint64_t now, int64_t cpu_ns)
{
	int64_t tick_ns = (int64_t)sampler_settings.tick_ns;
	/* More than one break, and than a period's rounding to ticks. */
	int64_t limit_ns = tick_ns * 3 / 2;
	int64_t away_ns = ns_between(history->signal_at, now) - cpu_ns;
	/* A long break skews no more than a short one, and one break can hide one tick. */
	int64_t breaks_ns = history->breaks_ns +
			    least(away_ns, greatest(cpu_ns - tick_ns, tick_ns)) -
			    cpu_ns / TOLERATED_SHARE;

	history->signal_at = now;
	history->breaks_ns = least(greatest(breaks_ns, 0), limit_ns);
	return breaks_ns > limit_ns;
}

/* Long runs of a neighbour keep the thread in step with the ticks as much as its own do. */
static SIGNAL_SAFE bool is_in_short_run(const struct run_history *history, uint64_t now)
{
	struct yields yields = rt_local.yields;

	rt_local.yields = (struct yields){0};
	return ns_between(history->signal_at, now) < (int64_t)yields.count * MEAN_ROUND_NS &&
	       ns_between(yields.last_at, now) < LONGEST_ROUND_NS;
}

static SIGNAL_SAFE void note_run_length(struct sampler *sampler, uint64_t now)
{
	struct run_history *history = &sampler->history;
	int64_t limit = sampler->mode == COUNTING_TICKS ? LONG_RUN_LIMIT + 1 : history->most_doubt;

	if (is_in_short_run(history, now))
		history->doubt -= history->doubt > 0;
	else if (history->doubt < limit)
		history->doubt = least(history->doubt + TOLERATED_SHARE, limit);
}

static SIGNAL_SAFE void begin_tally(struct sampler *sampler)
{
	sampler->history.tally_cpu_ns = sampler->history.cpu_ns;
	sampler->history.tally_found_ns = sampler_found_ns();
}

/* Whether chance cannot explain the count, as when a neighbour with long runs takes the ticks. */
static SIGNAL_SAFE bool is_miscounted(struct sampler *sampler, int64_t variances)
{
	struct run_history *history = &sampler->history;
	int64_t tick_ns = (int64_t)sampler_settings.tick_ns;
	int64_t due = (history->cpu_ns - history->tally_cpu_ns) / tick_ns;
	int64_t found = (sampler_found_ns() - history->tally_found_ns) / tick_ns;

	return (due - found) * (due - found) > variances * greatest(due, found);
}

/* It counts ticks again after `doubt` of them have found it in short runs. */
static SIGNAL_SAFE void try_precise(struct sampler *sampler, int64_t doubt)
{
	sampler->history.doubt = doubt;
	sampler->history.lacks_precise_clock = sampler_start_precise(sampler) < 0;
	if (sampler->history.lacks_precise_clock)
		sampler_count_ticks(sampler);
}

static SIGNAL_SAFE void leave_timer(struct sampler *sampler, int64_t doubt)
{
	struct run_history *history = &sampler->history;

	history->calm_needed = least(history->calm_needed * 2, LONGEST_CALM_TICKS);
	history->calm_ticks = 0;
	history->cpu_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	begin_tally(sampler);
	if (doubt)
		try_precise(sampler, doubt);
	else
		sampler_count_ticks(sampler);
}

static SIGNAL_SAFE void follow_timer(struct sampler *sampler, uint64_t now, int64_t overruns)
{
	int64_t used_ns = (1 + overruns) * (int64_t)sampler_settings.period_ns;

	sampler->due_ns += used_ns;
	if (has_many_breaks(&sampler->history, now, used_ns))
		leave_timer(sampler, sampler->history.doubt);
}

static SIGNAL_SAFE void follow_counted_tick(struct sampler *sampler)
{
	struct run_history *history = &sampler->history;
	bool has_long_runs = history->doubt > LONG_RUN_LIMIT;

	sampler_expect_tick(sampler, history->cpu_ns);
	if (history->lacks_precise_clock) {
		sampler->shared->unfair_ticks +=
			has_long_runs && history->calm_ticks < TOLERATED_SHARE;
	} else if (has_long_runs) {
		history->most_doubt = least(history->most_doubt * 2, MOST_DOUBT);
		try_precise(sampler, history->most_doubt);
	} else if (is_miscounted(sampler, POSSIBLE_VARIANCES)) {
		try_precise(sampler, TALLY_TICKS);
	}
}

static SIGNAL_SAFE void follow_tick(struct sampler *sampler, uint64_t now)
{
	struct run_history *history = &sampler->history;
	int64_t cpu_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);

	history->calm_ticks++;
	if (has_many_breaks(history, now, cpu_ns - history->cpu_ns))
		history->calm_ticks = 0;
	history->cpu_ns = cpu_ns;
	if (cpu_ns - history->tally_cpu_ns > TALLY_TICKS * (int64_t)sampler_settings.tick_ns)
		begin_tally(sampler);
	if (history->calm_ticks > history->calm_needed)
		sampler_use_timer(sampler, sampler_settings.period_ns);
	else if (sampler->mode == COUNTING_TICKS)
		follow_counted_tick(sampler);
	else if (!history->doubt && !is_miscounted(sampler, LIKELY_VARIANCES))
		sampler_count_ticks(sampler);
}

SIGNAL_SAFE void sampler_choose_source(struct sampler *sampler, const siginfo_t *info,
				       const ucontext_t *context)
{
	if (!sampler->is_running ||
	    (sampler->event_page && sampler_settings.source != SAMPLE_ON_TICKS))
		return;
	if (info->si_code == SI_TIMER) {
		uint64_t now = clock_ticks();

		note_run_length(sampler, now);
		note_clock_watching(&sampler->history, context);
		if (sampler->mode == ON_TIMER)
			follow_timer(sampler, now, info->si_overrun);
		else
			follow_tick(sampler, now);
	} else if (info->si_code == POLL_HUP && sampler->due_ns) {
		leave_timer(sampler,
			    sampler->mode == ON_TIMER ? sampler->history.most_doubt : TALLY_TICKS);
	}
	atomic_store_explicit(&sampler->shared->due_ns, sampler->due_ns, memory_order_relaxed);
}
