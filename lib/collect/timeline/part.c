/* part.c: the collector's part for timelines: its settings, its clock, and its start and end. */
#include "base/clock.h"
#include "collect/timeline.h"
#include "collect/timeline/recorder.h"

#define DEFAULT_LIMIT_BYTES UINT64_C(1000000000)
#define DEFAULT_JOB_LIMIT_BYTES UINT64_C(100000000000)

enum {
	/* With a small limit chunks are small too, so that little of it goes unused. */
	LIMIT_BYTES_PER_RECORD = 4096,
	POLL_WITHOUT_DOORBELL_NS = 1000 * 1000,
	/* Unless a ring fills up: each chunk costs some bytes, and a reader some memory. */
	DRAIN_INTERVAL_NS = 500 * 1000 * 1000,
};

struct reading {
	uint64_t ticks;
	int64_t ns;
};

/* The closest of a few tries, since being preempted in between would shift all times. */
static struct reading read_clock(clockid_t clock)
{
	struct reading best = {0};
	uint64_t narrowest = UINT64_MAX;

	for (int try = 0; try < 4; try++) {
		uint64_t before = clock_ticks();
		int64_t ns = clock_ns(clock);
		uint64_t width = clock_ticks() - before;

		if (width < narrowest) {
			narrowest = width;
			best = (struct reading){before + width / 2, ns};
		}
	}
	return best;
}

/*
 * Ticks are tied to the monotonic clock anew each time, at its rate over the last second or two, so
 * that the processes of a host agree to within nanoseconds, whichever collector serves them.
 */
static void set_scale(struct recorder *recorder)
{
	struct reading now = read_clock(CLOCK_MONOTONIC);
	struct tick_scale *scale = &recorder->scale;
	const struct tick_scale *base = &recorder->oldest_scale;

	scale->ticks = now.ticks;
	scale->ns = now.ns - recorder->start_ns;
	if (scale->ns - recorder->older_scale.ns > NS_PER_SECOND) {
		recorder->oldest_scale = recorder->older_scale;
		recorder->older_scale = *scale;
	}
	if (scale->ticks > base->ticks)
		scale->ns_per_tick =
			(double)(scale->ns - base->ns) / (double)(scale->ticks - base->ticks);
}

static void start_clock(struct recorder *recorder)
{
	struct reading real = read_clock(CLOCK_REALTIME), monotonic = read_clock(CLOCK_MONOTONIC);
	int64_t age_ns = real.ns - recorder->target->process->head.start_unix_ns +
			 target_ns(recorder->target, monotonic.ticks - real.ticks);

	recorder->start_ns = monotonic.ns - age_ns;
	recorder->oldest_scale = recorder->older_scale =
		(struct tick_scale){monotonic.ticks, age_ns};
}

/* How many of the job's ranks get a timeline; 0 if this process gets none. */
static uint64_t recorded_ranks(const struct target *target)
{
	const struct measure_settings *settings = &target->config->settings;
	const struct process_head *head = &target->process->head;
	struct ranges ranks = {0};
	struct error ignored; /* the wrapper has checked them */
	int64_t count = 0;

	if (settings->timeline_ranks)
		ranges_parse(&ranks, settings->timeline_ranks, &ignored);
	vec_each(range, &ranks)
		count += MAX(MIN(range->last, head->ranks - 1) - range->first + 1, 0);
	count = ranks.count ? count : head->ranks;
	count = settings->timeline && ranges_contain(&ranks, MAX(head->rank, 0)) ? MAX(count, 1)
										 : 0;
	vec_release(&ranks);
	return (uint64_t)count;
}

static void attach(struct target *target)
{
	const struct measure_settings *settings = &target->config->settings;
	uint64_t ranks = recorded_ranks(target), limit_bytes = settings->timeline_limit_bytes;
	shm_offset offset;
	struct trace_control *control =
		ranks ? target_alloc(target, sizeof(*control), &offset) : NULL;

	if (!control)
		return;
	if (!limit_bytes)
		limit_bytes = MIN(DEFAULT_LIMIT_BYTES, DEFAULT_JOB_LIMIT_BYTES / ranks);

	struct recorder *recorder = target->parts[SHM_TRACE] = xcalloc(1, sizeof(*recorder));

	recorder->target = target;
	recorder->control = control;
	recorder->file = (struct timeline_file){target->file_stem, limit_bytes, settings->keep_last,
						.fd = -1};
	recorder->chunk_serial = 1;
	recorder->chunk_records = recorder->chunk_room =
		(uint32_t)MIN(limit_bytes / LIMIT_BYTES_PER_RECORD + 4, CHUNK_EVENTS);
	start_clock(recorder);
	doorbell_open(&recorder->doorbell, &control->doorbell);
	target_watch(target, recorder->doorbell.fd);
	target->shm->parts[SHM_TRACE] = offset;
}

static const struct trace_thread *shared_part(struct target *target, uint32_t id)
{
	const struct shm_thread *thread = target_thread(target, id);

	return thread ? target_at(target, thread->parts[SHM_TRACE], sizeof(struct trace_thread))
		      : NULL;
}

static void find_threads(struct recorder *recorder)
{
	const struct shm_thread *shared;

	for (uint32_t id = (uint32_t)recorder->threads.count;
	     (shared = target_thread(recorder->target, id)); id++)
		*vec_add(&recorder->threads) = (struct recorded_thread){id, shared->root_call};
	vec_each(thread, &recorder->threads) {
		const struct trace_thread *part =
			thread->calls.ring ? NULL : shared_part(recorder->target, thread->id);

		if (part)
			idmap_intern(&recorder->thread_of_serial, (uint16_t)part->serial,
				     thread->id);
	}
}

void timeline_blocked(struct target *target, uint32_t thread, uint32_t path, int64_t weight_ns)
{
	struct recorder *recorder = target->parts[SHM_TRACE];

	if (!recorder || recorder->has_stopped)
		return;
	if (thread >= recorder->threads.count)
		find_threads(recorder);
	*vec_add(&recorder->threads.at[thread].blocked) = (struct blocked_sample){
		clock_ns(CLOCK_MONOTONIC) - recorder->start_ns, weight_ns, path};
}

static void write_line(struct recorder *recorder, const char *kind, uint64_t number)
{
	strbuf_format(&recorder->file.text, "%s\t%llu\n", kind, (unsigned long long)number);
	spans_admit(recorder);
}

static void stop(struct recorder *recorder)
{
	recorder->has_stopped = true;
	recorder->control->stopped = true;
	target_watch(recorder->target, -1);
	doorbell_close(&recorder->doorbell);
}

static void drain(struct recorder *recorder)
{
	recorder->control->is_stuck = false;
	find_threads(recorder);
	set_scale(recorder);
	vec_each(thread, &recorder->threads) {
		const struct trace_thread *part = shared_part(recorder->target, thread->id);

		if (part)
			rings_drain(recorder, thread, part);
		vec_each(sample, &thread->blocked)
			spans_add_item(recorder, thread, LINE_BLOCKED, sample->time_ns,
				       sample->path, sample->weight_ns);
		thread->blocked.count = 0;
		spans_end_chunk(recorder, thread);
	}
	pauses_write(recorder);
	if (recorder->dropped > recorder->dropped_written)
		write_line(recorder, "dropped", recorder->dropped - recorder->dropped_written);
	recorder->dropped_written = recorder->dropped;
	if (recorder->file.state != FILE_WRITING)
		stop(recorder);
}

static int64_t poll_rings(struct target *target)
{
	struct recorder *recorder = target->parts[SHM_TRACE];

	if (!recorder || recorder->has_stopped)
		return 0;

	int64_t age_ns = clock_ns(CLOCK_MONOTONIC) - recorder->start_ns;

	if (doorbell_has_rung(&recorder->doorbell) || target->ended ||
	    age_ns - recorder->scale.ns > DRAIN_INTERVAL_NS)
		drain(recorder);
	return recorder->doorbell.fd < 0 && !recorder->has_stopped ? POLL_WITHOUT_DOORBELL_NS : 0;
}

static void end_thread(struct recorder *recorder, struct recorded_thread *thread, int64_t end_ns)
{
	struct target *target = recorder->target;
	const struct trace_thread *part = shared_part(target, thread->id);
	uint64_t idle_ticks = target_thread(target, thread->id)->idle_ticks;
	uint64_t dropped =
		part ? (part->calls.dropped + part->samples.dropped) & UINT64_MAX >> 16 : 0;

	if (idle_ticks)
		end_ns = MIN(scale_ticks(&recorder->scale, idle_ticks), end_ns);
	else if (!dropped)
		spans_follow_clock(recorder, thread, target->shm->measured_clock, end_ns);
	if (!dropped)
		thread->calls.last_ns = MAX(thread->calls.last_ns, end_ns);
	spans_abandon(recorder, thread, idle_ticks ? 0 : EVENT_UNFINISHED);
	spans_end_chunk(recorder, thread);
	if (dropped)
		write_line(recorder, "dropped", dropped);
	recorder->dropped += dropped;
}

static void report(const struct recorder *recorder)
{
	struct process *process = recorder->target->process;
	const struct timeline_file *file = &recorder->file;
	int64_t waited_ns = target_ns(recorder->target, recorder->control->waited_ticks);

	process_set_figure(process, "timeline_wait_ns", waited_ns);
	if (file->state == FILE_FAILED)
		process_warn(process, "the timeline is cut short: %s", file->failure.message);
	else if (file->state == FILE_AT_LIMIT || file->halves > 1)
		process_warn(process,
			     "the timeline was cut to its limit of %.4g MB; the totals are exact",
			     (double)file->limit_bytes / 1e6);
	if (recorder->dropped)
		process_warn(process,
			     "events were dropped from the timeline, as the collector was held "
			     "up; the totals are exact");
	if (recorder->target->ended &&
	    waited_ns > MAX(process->head.wall_ns / 5, NS_PER_SECOND / 10))
		process_warn(process,
			     "much of the time went on waiting for the timeline to be written; "
			     "record fewer events (--select), or with a core to spare");
}

static void snapshot(struct target *target)
{
	struct recorder *recorder = target->parts[SHM_TRACE];
	int64_t now_ns = MAX(target->process->head.wall_ns, 0);

	if (!recorder)
		return;
	if (!recorder->has_stopped && !target->ended)
		drain(recorder);
	vec_each(thread, &recorder->threads)
		if (!recorder->has_stopped && target->ended)
			end_thread(recorder, thread, now_ns);
	write_line(recorder, "until", (uint64_t)now_ns);
	timeline_file_flush(&recorder->file);
	if (target->ended)
		timeline_file_close(&recorder->file);
	report(recorder);
}

static void detach(struct target *target)
{
	struct recorder *recorder = target->parts[SHM_TRACE];

	if (!recorder)
		return;
	stop(recorder);
	if (target->config->settings.compress && !target->dropped)
		timeline_file_compress(target->file_stem);
	vec_each(thread, &recorder->threads) {
		vec_release(&thread->spans);
		vec_release(&thread->blocked);
		free(thread->slots);
	}
	vec_release(&recorder->threads);
	idmap_release(&recorder->thread_of_serial);
	actions_release(recorder);
	chunk_release(&recorder->chunk);
	strbuf_release(&recorder->file.text);
	free(recorder);
	target->parts[SHM_TRACE] = NULL;
}

REGISTER(collect_part,
	 timeline) = {.attach = attach, .poll = poll_rings, .snapshot = snapshot, .detach = detach};
