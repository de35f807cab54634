/* sampling.c: chooses what interrupts a target's threads, and says where that failed. */
#include "collect/events.h"
#include "collect/served.h"

enum { DEFAULT_RATE_HZ = 250 };

static int64_t period_of(const struct measure_settings *settings)
{
	return NS_PER_SECOND / (settings->rate_hz > 0 ? settings->rate_hz : DEFAULT_RATE_HZ);
}

/* Odd numbers, so that sampling does not fall in step with a loop. */
static uint64_t event_period(const struct perf_event_attr *event, uint64_t period_ns)
{
	bool is_frequent = event->type == PERF_TYPE_HARDWARE &&
			   event->config != PERF_COUNT_HW_CACHE_MISSES &&
			   event->config != PERF_COUNT_HW_CACHE_REFERENCES &&
			   event->config != PERF_COUNT_HW_BRANCH_MISSES;

	if (event_is_clock(event))
		return period_ns - period_ns / 61;
	if (event->type == PERF_TYPE_SOFTWARE)
		return period_ns / 250000 | 1;
	return (is_frequent ? period_ns * 2 : period_ns / 8) | 1;
}

static struct sample_settings choose_settings(const struct measure_settings *wanted)
{
	struct sample_settings settings = {.period_ns = period_of(wanted)};
	const char *event = wanted->sample_event;
	struct timespec tick = {0};
	struct error ignored; /* the wrapper has checked the name */

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	settings.tick_ns = MAX(tick.tv_nsec, 1000000);
	settings.on_wall_clock = wanted->clock && !strcmp(wanted->clock, "wall");
	if (event)
		settings.source = SAMPLE_ON_EVENT;
	else if (wanted->rate_hz > DEFAULT_RATE_HZ && settings.period_ns < settings.tick_ns * 0.99)
		settings.source = SAMPLE_PRECISELY;
	event_parse(event ? event : "task-clock", &settings.event, &ignored);
	settings.event.sample_period = event_period(&settings.event, settings.period_ns);
	/* A signal raised inside a system call could cut it short. */
	settings.event.exclude_kernel = settings.event.exclude_hv = 1;
	return settings;
}

void sampling_attach(struct target *target)
{
	const struct measure_settings *wanted = &target->config->settings;
	struct sample_settings *settings = &served_of(target)->sampling;
	shm_offset offset;
	struct sample_settings *shared = target_alloc(target, sizeof(*shared), &offset);

	*settings = choose_settings(wanted);
	settings->queued_gap = (uint64_t)((double)settings->period_ns / 8 / target->ns_per_tick);
	settings->ns_per_clock_tick = target->ns_per_tick;
	*shared = *settings;
	target->shm->parts[SHM_SAMPLE] = offset;
	if (wanted->sample_event)
		process_metric(target->process, SOURCE_SAMPLES, wanted->sample_event,
			       event_is_clock(&settings->event) ? "ns" : wanted->sample_event);
	else
		process_metric(target->process, SOURCE_SAMPLES, "time", "ns");
}

void sampling_note_failures(struct target *target, double unfair_ticks)
{
	const struct sample_settings *shared =
		target_at(target, target->shm->parts[SHM_SAMPLE], sizeof(*shared));
	const struct measure_settings *wanted = &target->config->settings;
	struct served *served = served_of(target);
	double unfair_ns = unfair_ticks * (double)served->sampling.tick_ns;

	if (unfair_ns > MAX(NS_PER_SECOND / 4, target->process->head.cpu_ns / 4))
		process_warn(target->process,
			     "samples may be skewed: threads that share a core or wait often need "
			     "perf events, and could not get them");
	if (shared && shared->timer_error)
		process_warn(target->process,
			     "some threads were not sampled: cannot create a timer: %s",
			     strerror(shared->timer_error));
	if (shared && shared->event_error && wanted->sample_event)
		process_warn(target->process, "cannot sample on %s: %s", wanted->sample_event,
			     event_failure(shared->event_error));
	else if (shared && shared->event_error)
		process_warn(target->process,
			     "sampled at the kernel's %d Hz, as %ld Hz needs perf events: %s",
			     (int)(NS_PER_SECOND / served->sampling.tick_ns), wanted->rate_hz,
			     event_failure(shared->event_error));
}
