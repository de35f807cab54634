/* samples.c: turns each thread's sample tree into costs. */
#include <math.h>

#include "collect/served.h"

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
	double unfair_ticks; /* of all threads */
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
	double draws = MIN((double)own->turns / 2 + (double)tree->chance_count,
			   (double)walk->count + tree->paused_count);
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
		walk.unfair_ticks += (double)tree->unfair_ticks;
		if (is_time)
			reconcile(&walk, tree);
	}

	int64_t other_ns = threads_total(served);

	if (is_time)
		add_other_threads(&walk, other_ns);
	sampling_note_failures(target, walk.unfair_ticks);
	vec_release(&walk.pending);
	vec_release(&walk.cost_of_path);
}
