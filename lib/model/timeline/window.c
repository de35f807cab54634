/* window.c: works a process's figures out anew from the events in a range of time. */
#include "model/regions.h"
#include "model/timeline/stream.h"

/* Records by thread and path. Most events find theirs at once, as the last of that path. */
struct record_index {
	struct idmap ids;
	struct recent {
		uint32_t thread, id_plus_one;
	} * of_path;
};

struct open_span {
	uint32_t cost; /* NONE if it has none */
	int64_t end_ns;
	uint32_t task; /* the innermost task at or around it, unless a wait lies between; or NONE */
};

struct open_spans {
	struct open_span *at;
	size_t count, capacity;
};

struct replay {
	struct process *process;
	int64_t from_ns, to_ns; /* since the process started */
	uint32_t metrics[SOURCE_COUNT];
	struct record_index costs[SOURCE_COUNT], tasks;
	uint8_t *kinds; /* of each path's frame */
	struct open_spans *stacks; /* of each thread */
	struct mpi_replay *mpi;
};

static inline uint32_t record_id(struct record_index *index, const struct event *event,
				 size_t fresh)
{
	struct recent *recent = &index->of_path[event->path];

	if (recent->thread != event->thread || !recent->id_plus_one)
		*recent = (struct recent){event->thread,
					  1 + idmap_intern(&index->ids,
							   id_pair(event->thread, event->path),
							   (uint32_t)fresh)};
	return recent->id_plus_one - 1;
}

static inline uint32_t add_cost(struct replay *replay, enum source source,
				const struct event *event, bool counts, int64_t self)
{
	struct process *process = replay->process;

	if (replay->metrics[source] == NONE)
		return NONE;

	uint32_t id = record_id(&replay->costs[source], event, process->costs.count);

	if (id == process->costs.count)
		*vec_add(&process->costs) =
			(struct cost){event->thread, replay->metrics[source], event->path};
	process->costs.at[id].count += counts;
	add_ns(&process->costs.at[id].self, self);
	return id;
}

static uint32_t add_task(struct replay *replay, const struct event *event, bool counts, int64_t ns)
{
	struct process *process = replay->process;
	uint32_t id = record_id(&replay->tasks, event, process->tasks.count);

	if (id == process->tasks.count)
		*vec_add(&process->tasks) = (struct task){event->thread, event->path};

	struct task *task = &process->tasks.at[id];

	add_ns(&task->total_ns, ns);
	add_ns(&task->self_ns, ns);
	if (!counts)
		return id;
	task->min_ns = task->calls++ ? MIN(task->min_ns, ns) : ns;
	task->max_ns = MAX(task->max_ns, ns);
	if (event->flags & EVENT_SUBMITTED) {
		task->submitted++;
		add_ns(&task->latency_ns, event->time_ns - event->submit_ns);
	}
	return id;
}

static void replay_task_or_wait(struct replay *replay, const struct event *event,
				struct open_span *span, bool counts, int64_t ns)
{
	if (span->task != NONE)
		add_ns(&replay->process->tasks.at[span->task].self_ns, -ns);
	span->task = replay->kinds[event->path] == FRAME_TASK ? add_task(replay, event, counts, ns)
							      : NONE;
}

/* A span counts as a call where it starts, and its time wherever it falls. */
static inline void replay_span(struct replay *replay, const struct event *event,
			       struct open_spans *stack)
{
	struct process *process = replay->process;
	int64_t end_ns = event->time_ns + event->duration_ns;
	int64_t ns = MIN(end_ns, replay->to_ns) - MAX(event->time_ns, replay->from_ns);
	bool counts = event->time_ns >= replay->from_ns && !(event->flags & EVENT_CONTINUED);

	if ((size_t)event->depth + 2 > stack->count)
		vec_resize(stack, (size_t)event->depth + 2);

	/* Entry 0 ends before anything; and other tools' spans may overlap without nesting. */
	struct open_span *span = &stack->at[event->depth + 1];
	bool is_nested = span[-1].end_ns >= MAX(end_ns, 1);
	uint32_t outer_cost = is_nested ? span[-1].cost : NONE;

	span->end_ns = end_ns;
	span->cost = outer_cost;
	span->task = is_nested ? span[-1].task : NONE;
	/* A killed job's last profile may lack the newest paths. */
	if (event->path >= process->paths.count)
		return;

	enum frame_kind kind = replay->kinds[event->path];

	if (kind == FRAME_MPI)
		mpi_replay_call(replay->mpi, event, counts, MAX(ns, 0));
	if (ns <= 0 && !counts)
		return;
	span->cost = add_cost(replay, SOURCE_CALLS, event, counts, ns);
	if (outer_cost != NONE)
		add_ns(&process->costs.at[outer_cost].self, -ns);
	if (kind == FRAME_TASK || kind == FRAME_WAIT)
		replay_task_or_wait(replay, event, span, counts, ns);
}

static void replay_sample(struct replay *replay, const struct event *event)
{
	struct process *process = replay->process;
	enum source source = event->kind == EVENT_SAMPLE ? SOURCE_SAMPLES : SOURCE_BLOCKED;

	if (event->time_ns < replay->from_ns ||
	    add_cost(replay, source, event, true, event->duration_ns) == NONE)
		return;
	if (source == SOURCE_SAMPLES &&
	    !strcmp(process->metrics.at[replay->metrics[source]].unit, "ns")) {
		add_ns(&process->threads.at[event->thread].cpu_ns, event->duration_ns);
		add_ns(&process->head.cpu_ns, event->duration_ns);
	}
}

static int replay_events(struct replay *replay, struct event_source *source,
			 const struct event_batch *batch, struct error *err)
{
	const struct process *process = replay->process;
	const struct event *events = batch->events;
	long count;

	while ((count = source->next(source, batch, err)) > 0) {
		if (events->thread >= process->threads.count)
			continue;

		struct open_spans *stack = &replay->stacks[events->thread];

		for (const struct event *event = events; event < events + count; event++) {
			if (event->time_ns >= replay->to_ns)
				return 0;
			if (event->kind == EVENT_SPAN)
				replay_span(replay, event, stack);
			else if (event->kind <= EVENT_BLOCKED && event->path < process->paths.count)
				replay_sample(replay, event);
		}
	}
	return (int)count;
}

static int64_t into_window(const struct replay *replay, int64_t time_ns)
{
	return MIN(MAX(time_ns, replay->from_ns), replay->to_ns) - replay->from_ns;
}

/* Format 1 does not say when pauses were, so the profile's sum serves for the whole run alone. */
static int64_t paused_in_window(const struct replay *replay)
{
	struct process *process = replay->process;
	const struct timeline *timeline = process->timeline;
	const struct figure *total = process_figure(process, "paused_ns");
	int64_t paused_ns = 0;

	if (total && !replay->from_ns && replay->to_ns >= process->head.wall_ns)
		return total->value;
	if (total && !timeline->pauses.count && !timeline->facts.lacks_start &&
	    !timeline->facts.reached_limit)
		process_warn(process, "its timeline does not say when it was paused, so pauses "
				      "in this part of the run count as blocked time");
	vec_each(pause, &timeline->pauses)
		add_ns(&paused_ns, into_window(replay, pause->start_ns + pause->length_ns) -
					   into_window(replay, pause->start_ns));
	return paused_ns;
}

/* Makes the window the process's life, and forgets what cannot be told for a part of it. */
static void start_afresh(struct replay *replay)
{
	struct process *process = replay->process;
	int64_t paused_ns = paused_in_window(replay);
	size_t kept = 0;

	add_ns(&process->head.start_unix_ns, replay->from_ns);
	process->head.wall_ns = replay->to_ns - replay->from_ns;
	process->head.cpu_ns = 0;
	vec_each(thread, &process->threads) {
		add_ns(&thread->wall_ns, thread->start_ns);
		thread->start_ns = into_window(replay, thread->start_ns);
		thread->wall_ns = into_window(replay, thread->wall_ns) - thread->start_ns;
		thread->cpu_ns = thread->runnable_ns = 0;
	}
	vec_each(rank, &process->mpi_ranks) {
		int64_t *times[] = {&rank->init_end_ns, &rank->finalize_start_ns,
				    &rank->finalize_end_ns};

		for (size_t i = 0; i < COUNT_OF(times); i++)
			*times[i] = *times[i] < 0 ? -1 : into_window(replay, *times[i]);
	}
	vec_each(figure, &process->figures)
		if (!strcmp(figure->name, "exit_status") || !strcmp(figure->name, "signal"))
			process->figures.at[kept++] = *figure;
	process->figures.count = kept;
	if (paused_ns)
		process_set_figure(process, "paused_ns", paused_ns);
	process->costs.count = process->inclusives.count = 0;
	process->tasks.count = process->counters.count = 0;
}

static int64_t own_time_ns(const struct timeline *timeline, int64_t job_ns)
{
	const struct timeline_facts *facts = &timeline->facts;
	int64_t ns = MIN(job_ns, INT64_MAX / 2) - timeline->shift_ns;

	ns -= (int64_t)((double)ns * timeline->drift);
	return MIN(MAX(ns, facts->first_ns), MAX(facts->last_ns + 1, facts->first_ns));
}

static void prepare(struct replay *replay)
{
	const struct process *process = replay->process;

	for (enum source source = 0; source < SOURCE_COUNT; source++) {
		replay->metrics[source] = NONE;
		replay->costs[source].of_path =
			xcalloc(process->paths.count, sizeof(struct recent));
	}
	for (uint32_t id = (uint32_t)process->metrics.count; id--;)
		replay->metrics[process->metrics.at[id].source] = id;
	replay->tasks.of_path = xcalloc(process->paths.count, sizeof(struct recent));
	replay->kinds = xcalloc(process->paths.count, sizeof(*replay->kinds));
	for (uint32_t path = 0; path < process->paths.count; path++)
		replay->kinds[path] = (uint8_t)path_frame(process, path)->kind;
	replay->stacks = xcalloc(process->threads.count, sizeof(*replay->stacks));
	replay->mpi = mpi_replay_new(replay->process, replay->from_ns, replay->to_ns);
}

static void release_index(struct record_index *index)
{
	idmap_release(&index->ids);
	free(index->of_path);
}

static void release(struct replay *replay)
{
	for (enum source source = 0; source < SOURCE_COUNT; source++)
		release_index(&replay->costs[source]);
	release_index(&replay->tasks);
	for (size_t i = 0; i < replay->process->threads.count; i++)
		vec_release(&replay->stacks[i]);
	free(replay->stacks);
	free(replay->kinds);
	mpi_replay_free(replay->mpi);
}

int timeline_apply_window(struct process *process, const struct selection *selection,
			  struct error *err)
{
	struct timeline *timeline = process->timeline;
	struct event_source *source =
		timeline->open(timeline, process, (struct read_options){0}, err);

	if (!source)
		return -1;

	struct replay replay = {process, own_time_ns(timeline, selection->from_ns),
				own_time_ns(timeline, selection->to_ns)};

	start_afresh(&replay);
	prepare(&replay);

	struct event_batch batch = event_batch_new(BATCH_EVENTS);
	int status = replay_events(&replay, source, &batch, err);

	event_batch_release(&batch);
	process_sum_regions(process);
	release(&replay);
	source->close(source);
	return status;
}
