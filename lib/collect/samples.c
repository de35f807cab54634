/* samples.c: sets the sampler up, and turns each thread's sample tree into costs. */
#include <math.h>

#include "collect/events.h"
#include "collect/served.h"

enum { DEFAULT_RATE_HZ = 250 };

static int64_t samples_period_ns(const struct measure_settings *settings)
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
		return period_ns;
	if (event->type == PERF_TYPE_SOFTWARE)
		return period_ns / 250000 | 1;
	return (is_frequent ? period_ns * 2 : period_ns / 8) | 1;
}

static struct sample_settings choose_settings(const struct measure_settings *wanted)
{
	struct sample_settings settings = {.period_ns = samples_period_ns(wanted)};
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

void samples_attach(struct target *target)
{
	const struct measure_settings *wanted = &target->config->settings;
	struct sample_settings *settings = &served_of(target)->sampling;
	shm_offset offset;
	struct sample_settings *shared = target_alloc(target, sizeof(*shared), &offset);

	*settings = choose_settings(wanted);
	settings->queued_gap = (uint64_t)((double)settings->period_ns / 8 / target->ns_per_tick);
	*shared = *settings;
	target->shm->parts[SHM_SAMPLE] = offset;
	if (wanted->sample_event)
		process_metric(target->process, SOURCE_SAMPLES, wanted->sample_event,
			       event_is_clock(&settings->event) ? "ns" : wanted->sample_event);
	else
		process_metric(target->process, SOURCE_SAMPLES, "time", "ns");
}

static uint32_t named_gap(struct target *target, uint32_t parent, const char *name)
{
	return process_path(target->process, parent,
			    process_named_frame(target->process, FRAME_GAP, name));
}

uint32_t samples_gap(struct target *target, uint32_t parent, enum sample_mark mark)
{
	static const char *const names[MARK_LIMIT] = {
		[MARK_UNKNOWN_CODE] = "[unknown code]",
		[MARK_BROKEN] = "[broken stack]",
		[MARK_CUT] = "[cut stack]",
		[MARK_OMITTED] = "[frames omitted]",
		[MARK_TOO_MANY_PATHS] = "[too many paths]",
	};
	const struct process *process = target->process;
	uint32_t frame = process_named_frame(target->process, FRAME_GAP, names[mark]);

	/* Generated code has many frames in a row, and nothing tells them apart. */
	if (parent != NONE && process->paths.at[parent].frame == frame)
		return parent;
	return process_path(target->process, parent, frame);
}

static uint32_t extend_path(struct target *target, uint32_t parent, const struct sample_node *node)
{
	struct served *served = served_of(target);
	uint32_t marked = node->module, module = marked & ~MARK_LEAF;

	if (module == MARK_SCOPE)
		return call_walk_scope_path(target, node->address);
	if (module < MARK_LIMIT)
		return samples_gap(target, parent, module);
	module = modules_find(served, module);

	uint64_t start = module == NONE ? 0 : served->modules.at[module].start;
	uint64_t address = start + (uint32_t)(node->address - start);

	if (marked & MARK_LEAF)
		return modules_end_path(served, parent, module, address, node->into_function);
	return modules_extend_path(served, parent, module, address);
}

uint32_t target_sample_path(struct target *target, shm_offset offset)
{
	struct idmap *known = &served_of(target)->sample_paths;
	const struct sample_node *chain[STACK_KEEP_LIMIT + 4], *node;
	uint32_t path = idmap_get(known, offset);
	size_t depth = 0;

	if (path != NONE)
		return path;
	for (shm_offset at = offset; depth < COUNT_OF(chain) &&
				     (node = target_at(target, at, sizeof(*node))) &&
				     (at = node->parent);)
		chain[depth++] = node;
	while (depth)
		path = extend_path(target, path, chain[--depth]);
	return path == NONE ? NONE : idmap_intern(known, offset, path);
}

const struct sample_thread *samples_of(struct target *target, uint32_t thread)
{
	const struct shm_thread *shared = target_thread(target, thread);

	return shared ? target_at(target, shared->parts[SHM_SAMPLE], sizeof(struct sample_thread))
		      : NULL;
}

struct pending {
	shm_offset node, parent;
	uint32_t parent_path;
};

struct tree_walk {
	struct target *target;
	VEC(struct pending) pending;
	VEC(uint32_t) cost_of_path; /* several leaves may fold into one path */
	uint32_t thread;
	size_t first_cost;
	uint64_t count, weight;
};

/* The sampler's metric is the first, as it was attached first. */
static void add_cost(struct tree_walk *walk, uint32_t path, uint64_t count, uint64_t weight)
{
	struct process *process = walk->target->process;

	if (path == NONE || !weight)
		return;
	if (path >= walk->cost_of_path.count)
		vec_resize(&walk->cost_of_path, process->paths.count);

	uint32_t *index = &walk->cost_of_path.at[path];

	if (*index < walk->first_cost || *index >= process->costs.count ||
	    process->costs.at[*index].path != path) {
		*index = (uint32_t)process->costs.count;
		*vec_add(&process->costs) = (struct cost){walk->thread, 0, path};
	}
	weight = MIN(weight, (INT64_MAX >> 8) - walk->weight);
	process->costs.at[*index].count += count;
	process->costs.at[*index].self += (int64_t)weight;
	walk->count += count;
	walk->weight += weight;
}

static void walk_tree(struct tree_walk *walk, const struct sample_thread *tree)
{
	struct target *target = walk->target;
	shm_offset root = (shm_offset)((const char *)tree - (const char *)target->shm);
	size_t budget = served_of(target)->shm_bytes / sizeof(struct sample_node);

	walk->pending.count = 0;
	*vec_add(&walk->pending) = (struct pending){tree->root.children, root, NONE};
	while (walk->pending.count) {
		struct pending next = walk->pending.at[--walk->pending.count];
		const struct sample_node *node = target_at(target, next.node, sizeof(*node));

		if (!node || node->parent != next.parent)
			continue;
		if (!budget--)
			return;

		uint32_t path = extend_path(target, next.parent_path, node);
		const struct sample_leaf *leaf = target_at(target, next.node, sizeof(*leaf));

		if (!(node->module & MARK_LEAF))
			*vec_add(&walk->pending) =
				(struct pending){node->children, next.node, path};
		else if (leaf)
			add_cost(walk, path, leaf->count, leaf->weight);
		for (size_t side = 0; side < 2; side++)
			if ((next.node = node->siblings[side]))
				*vec_add(&walk->pending) = next;
	}
}

/* Rounds the running sum, so that the parts add up to the whole. */
static void scale_costs(struct tree_walk *walk, double factor)
{
	struct process *process = walk->target->process;
	int64_t before = 0, after = 0;

	for (size_t i = walk->first_cost; i < process->costs.count; i++) {
		before += process->costs.at[i].self;
		process->costs.at[i].self = llround((double)before * factor) - after;
		after += process->costs.at[i].self;
	}
	walk->weight = after;
}

/* Makes the samples add up to the thread's CPU time; more than chance explains is shown apart. */
static void reconcile(struct tree_walk *walk, const struct sample_thread *tree)
{
	struct target *target = walk->target;
	struct served *served = served_of(target);
	const struct served_thread *own = &served->threads.at[walk->thread];
	int64_t *cpu_ns = &target->process->threads.at[walk->thread].cpu_ns;
	int64_t startup_ns = MAX((int64_t)(tree->startup_ns & INT64_MAX >> 8) -
					 served->earlier_usage.main_cpu_ns,
				 0);
	int64_t paused_ns = (int64_t)(tree->paused_weight & INT64_MAX >> 8);
	int64_t sampled_ns = (int64_t)walk->weight + paused_ns;

	if (!own->cpu_is_current)
		*cpu_ns = MAX(*cpu_ns, startup_ns + sampled_ns);
	startup_ns = MIN(startup_ns, *cpu_ns);

	int64_t missing_ns = *cpu_ns - startup_ns - sampled_ns;
	double draws = MIN((double)own->turns / 2, (double)walk->count + tree->paused_count);
	double chance_ns = 4.0 * MAX(served->sampling.period_ns, served->sampling.tick_ns) *
				   sqrt(MAX(draws, 1)) +
			   0.02 * sampled_ns;

	if (sampled_ns && missing_ns <= chance_ns)
		scale_costs(walk, 1 + (double)missing_ns / sampled_ns);
	else if (missing_ns > 0 && (!served->was_paused || missing_ns > chance_ns))
		add_cost(walk, named_gap(target, NONE, "[not sampled]"), 0, missing_ns);
	if (startup_ns && !served->began_paused)
		add_cost(walk, named_gap(target, NONE, "[startup]"), 0, startup_ns);
}

/* Threads that did not come from pthread_create(), and the kernel's work of ending threads. */
static void add_other_threads(struct tree_walk *walk, int64_t cpu_ns)
{
	struct process *process = walk->target->process;

	if (cpu_ns < 10000000 || cpu_ns < process->head.cpu_ns / 100 ||
	    served_of(walk->target)->was_paused)
		return;
	walk->thread = (uint32_t)process->threads.count;
	walk->first_cost = process->costs.count;
	*vec_add(&process->threads) =
		(struct thread){.name = "[other threads]", .wall_ns = cpu_ns, .cpu_ns = cpu_ns};
	add_cost(walk, named_gap(walk->target, NONE, "[not sampled]"), 0, cpu_ns);
}

static void report_failures(struct target *target)
{
	const struct sample_settings *shared =
		target_at(target, target->shm->parts[SHM_SAMPLE], sizeof(*shared));
	const struct measure_settings *wanted = &target->config->settings;
	struct served *served = served_of(target);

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

void samples_snapshot(struct target *target)
{
	struct served *served = served_of(target);
	bool is_time = served->sampling.source != SAMPLE_ON_EVENT;
	struct tree_walk walk = {target};

	for (; walk.thread < served->threads.count; walk.thread++) {
		const struct sample_thread *tree = samples_of(target, walk.thread);

		if (!tree)
			continue;
		walk.first_cost = target->process->costs.count;
		walk.count = walk.weight = 0;
		walk_tree(&walk, tree);
		if (is_time)
			reconcile(&walk, tree);
	}

	int64_t other_ns = threads_total(served);

	if (is_time)
		add_other_threads(&walk, other_ns);
	report_failures(target);
	vec_release(&walk.pending);
	vec_release(&walk.cost_of_path);
}
