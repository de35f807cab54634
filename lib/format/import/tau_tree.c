#include "format/import/tau_tree.h"

#include <ctype.h>

#include "format/import/costs.h"

#define SEVERAL (NONE - 1)

enum role { ROLE_TIMER, ROLE_SAMPLE, ROLE_UNWIND, ROLE_CONTEXT, ROLE_BREAKDOWN };

/* A name that stands in a row, alone or as a step of a path. */
struct timer {
	enum role role;
	const struct tau_row *flat; /* its own row */
	uint32_t frame;
	int64_t calls_in_paths, self_in_paths;
	uint32_t last_path;
};

/* A row with a call path. */
struct chain {
	const struct tau_row *row;
	uint32_t first, length; /* in tree.steps */
	uint32_t path;
	bool resolving;
};

struct tree {
	const struct tau_file *tau;
	struct process *process;
	uint32_t thread;
	bool clock;
	uint32_t metrics[ROLE_SAMPLE + 1]; /* NONE until needed */
	struct strtab names;
	VEC(struct timer) timers;
	VEC(uint32_t) steps;
	VEC(struct chain) chains;
	/* Paths keep only their last `depth` steps. Those that end in the same depth - 1: */
	uint32_t depth;
	struct strtab endings;
	VEC(uint32_t) chain_of_ending; /* or SEVERAL */
	struct cost_index costs;
	struct strbuf name, file;
};

static enum role role_of(struct text name)
{
	if (text_starts(name, "[SAMPLE] "))
		return ROLE_SAMPLE;
	if (text_starts(name, "[UNWIND] "))
		return ROLE_UNWIND;
	if (text_starts(name, "[CONTEXT] ") || text_starts(name, "[INTERMEDIATE] "))
		return ROLE_CONTEXT;
	if (text_starts(name, "[CALLSITE] ") || text_starts(name, "[SUMMARY] "))
		return ROLE_BREAKDOWN;
	return ROLE_TIMER;
}

static uint32_t timer_of(struct tree *tree, struct text name)
{
	uint32_t id;

	name = text_trim(name);
	if (text_drop_suffix(&name, "[THROTTLED]"))
		name = text_trim(name);
	id = strtab_intern(&tree->names, name.at, name.length);
	if (id == tree->timers.count)
		*vec_add(&tree->timers) =
			(struct timer){.role = role_of(name), .frame = NONE, .last_path = NONE};
	return id;
}

static void add_row(struct tree *tree, const struct tau_row *row)
{
	struct chain chain = {.row = row, .first = tree->steps.count, .path = NONE};
	struct text rest = row->name;
	bool breakdown = row->parameter;
	struct timer *last;
	const char *arrow;

	do {
		uint32_t id;

		chain.length++;
		for (arrow = text_find(rest, "=> "); arrow && arrow[-(arrow > rest.at)] != ' ';)
			arrow = text_find(text_from(rest, arrow + 1), "=> ");
		id = timer_of(tree, arrow ? text_before(rest, arrow) : rest);
		*vec_add(&tree->steps) = id;
		last = &tree->timers.at[id];
		breakdown |= last->role == ROLE_BREAKDOWN;
		rest = arrow ? text_from(rest, arrow + strlen("=> ")) : rest;
	} while (arrow);
	if (breakdown || (last->role != ROLE_TIMER && last->role != ROLE_SAMPLE))
		return;
	if (chain.length == 1 && !last->flat) {
		last->flat = row;
		return;
	}
	/* A second flat row of one name is another timer, which adds to the first. */
	*vec_add(&tree->chains) = chain;
	if (chain.length > 1) {
		last->calls_in_paths += row->calls;
		last->self_in_paths += row->self;
	}
	if (last->role == ROLE_TIMER)
		tree->depth = MAX(tree->depth, chain.length);
}

/* Removes " [{FILE} {LINE...}]", unless only that tells the timer from others. */
static void take_location(struct tree *tree, struct text *name, struct frame *frame)
{
	const char *start = text_find(*name, "[{"), *middle;
	struct text rest;
	int64_t line;

	tree->file.length = 0;
	if (!start || !(middle = text_find(text_from(*name, start), "} {")))
		return;
	strbuf_bytes(&tree->file, start + 2, middle - start - 2);
	rest = text_from(*name, middle + strlen("} {"));
	if (text_take_digits(&rest, &line))
		frame->line = line;
	if (start > name->at && text_drop_suffix(&rest, "}]") && !text_starts(*name, "Loop") &&
	    !text_starts(*name, "OpenMP_")) {
		*name = text_trim(text_before(*name, start));
		text_drop_suffix(name, " C");
	}
}

static uint32_t frame_of(struct tree *tree, uint32_t id)
{
	struct timer *timer = &tree->timers.at[id];
	struct text name = {tree->names.strings.at[id].text, tree->names.strings.at[id].length};
	struct frame frame = {.kind = FRAME_CODE, .module = NONE};
	const char *caller;

	if (timer->frame != NONE)
		return timer->frame;
	if (!text_drop_prefix(&name, "[SAMPLE] ") && text_drop_prefix(&name, "[UNWIND] ") &&
	    (caller = text_find(name, "[@] ")))
		name = text_from(name, caller + strlen("[@] "));
	take_location(tree, &name, &frame);
	if (timer->flat) {
		struct text row_name = timer->flat->name;

		frame.flags = text_drop_suffix(&row_name, "[THROTTLED]") ? FRAME_THROTTLED : 0;
		if (timer->flat->mpi && text_starts(name, "MPI_") && text_drop_suffix(&name, "()"))
			frame.kind = FRAME_MPI;
	}
	tree->name.length = 0;
	strbuf_bytes(&tree->name, name.at, name.length);
	frame.name = name.length ? strbuf_text(&tree->name) : "[unknown]";
	frame.file = strbuf_text(&tree->file);
	return timer->frame = process_frame(tree->process, &frame);
}

static const struct timer *last_timer(const struct tree *tree, const struct chain *chain)
{
	return &tree->timers.at[tree->steps.at[chain->first + chain->length - 1]];
}

static void index_endings(struct tree *tree)
{
	for (uint32_t i = 0; tree->depth > 1 && i < tree->chains.count; i++) {
		const struct chain *chain = &tree->chains.at[i];
		uint32_t kept = tree->depth - 1, id;

		if (chain->length < kept || last_timer(tree, chain)->role != ROLE_TIMER)
			continue;
		id = strtab_intern(&tree->endings,
				   &tree->steps.at[chain->first + chain->length - kept],
				   kept * sizeof(uint32_t));
		if (id == tree->chain_of_ending.count)
			*vec_add(&tree->chain_of_ending) = i;
		else
			tree->chain_of_ending.at[id] = SEVERAL;
	}
}

/* The only chain that leads to the start of one that was shortened; else NULL. */
static struct chain *chain_before(struct tree *tree, const struct chain *chain)
{
	uint32_t id;

	if (chain->length != tree->depth || last_timer(tree, chain)->role != ROLE_TIMER)
		return NULL;
	id = strtab_find(&tree->endings, &tree->steps.at[chain->first],
			 (chain->length - 1) * sizeof(uint32_t));
	if (id == NONE || tree->chain_of_ending.at[id] == SEVERAL)
		return NULL;
	return &tree->chains.at[tree->chain_of_ending.at[id]];
}

/* Unwound callers replace the timers above a sample, which they would repeat. */
static uint32_t literal_path(struct tree *tree, const struct chain *chain)
{
	const uint32_t *steps = &tree->steps.at[chain->first];
	uint32_t path = NONE;
	bool unwound = false;

	for (uint32_t i = 0; i < chain->length; i++)
		unwound |= tree->timers.at[steps[i]].role == ROLE_UNWIND;
	for (uint32_t i = 0; i < chain->length; i++) {
		enum role role = tree->timers.at[steps[i]].role;

		if (role != ROLE_CONTEXT &&
		    !(unwound && role == ROLE_TIMER && i + 1 < chain->length))
			path = process_path(tree->process, path, frame_of(tree, steps[i]));
	}
	return path;
}

static uint32_t path_of(struct tree *tree, struct chain *chain, int levels_left)
{
	struct chain *before;

	if (chain->path != NONE)
		return chain->path;
	chain->resolving = true;
	before = levels_left ? chain_before(tree, chain) : NULL;
	if (before && !before->resolving)
		chain->path = process_path(
			tree->process, path_of(tree, before, levels_left - 1),
			frame_of(tree, tree->steps.at[chain->first + chain->length - 1]));
	else
		chain->path = literal_path(tree, chain);
	chain->resolving = false;
	return chain->path;
}

static uint32_t add_metric(struct tree *tree, enum role role)
{
	const char *name = tree->tau->metric;
	enum source source = role == ROLE_SAMPLE ? SOURCE_SAMPLES : SOURCE_CALLS;

	if (tree->tau->is_time)
		return process_metric(tree->process, source, strcmp(name, "TIME") ? name : "time",
				      "ns");
	tree->name.length = 0;
	for (const char *at = name; *at; at++)
		strbuf_char(&tree->name, isalnum((unsigned char)*at) ? tolower(*at) : '_');
	return process_metric(tree->process, source, name, strbuf_text(&tree->name));
}

static uint32_t metric_of(struct tree *tree, enum role role)
{
	if (tree->metrics[role] == NONE)
		tree->metrics[role] = add_metric(tree, role);
	return tree->metrics[role];
}

static void add_cost(struct tree *tree, const struct timer *timer, uint32_t path, int64_t calls,
		     int64_t self)
{
	struct process *process = tree->process;
	struct cost *cost = cost_index_get(&tree->costs, process, tree->thread,
					   metric_of(tree, timer->role), path);

	cost->count += calls;
	cost->self += self;
}

/* Paths that claim more than the flat row has, beyond rounding, overlap each other. */
static bool paths_fit(const struct timer *timer)
{
	return !timer->flat ||
	       (timer->calls_in_paths <= timer->flat->calls &&
		timer->self_in_paths - timer->flat->self <= timer->flat->self / 1000);
}

static void add_rest(struct tree *tree, uint32_t id)
{
	struct process *process = tree->process;
	const struct timer *timer = &tree->timers.at[id];
	int64_t calls = timer->flat->calls, self = timer->flat->self;
	uint32_t path = timer->last_path;

	if (path != NONE) {
		calls -= timer->calls_in_paths;
		self -= timer->self_in_paths;
	}
	if (calls || path == NONE)
		path = process_path(process, NONE, frame_of(tree, id));
	add_cost(tree, timer, path, calls, self);
	if (timer->role == ROLE_TIMER)
		*vec_add(&process->inclusives) =
			(struct inclusive){tree->thread, metric_of(tree, ROLE_TIMER), timer->frame,
					   timer->flat->total};
	if (timer->role == ROLE_TIMER && tree->clock)
		process->threads.at[tree->thread].wall_ns =
			MAX(process->threads.at[tree->thread].wall_ns, timer->flat->total);
}

static void add_mpi_calls(struct tree *tree, size_t first_cost)
{
	struct process *process = tree->process;

	for (size_t i = first_cost; i < process->costs.count; i++) {
		const struct cost *cost = &process->costs.at[i];

		if (process->frames.at[process->paths.at[cost->path].frame].kind != FRAME_MPI ||
		    process->metrics.at[cost->metric].source != SOURCE_CALLS)
			continue;
		*vec_add(&process->mpi_calls) = (struct mpi_call){
			.thread = cost->thread,
			.path = cost->path,
			.comm = NONE,
			.calls = cost->count,
			.total_ns = cost->self,
		};
		process->head.uses_mpi = 1;
	}
}

void tau_add_costs(const struct tau_file *tau, struct process *process, uint32_t thread, bool clock)
{
	enum { MOST_LEVELS = 1000 };
	struct tree tree = {.tau = tau,
			    .process = process,
			    .thread = thread,
			    .clock = clock,
			    .metrics = {NONE, NONE}};
	size_t first_cost = process->costs.count;

	vec_each(row, &tau->rows)
		add_row(&tree, row);
	index_endings(&tree);
	vec_each(chain, &tree.chains) {
		struct timer *timer = (struct timer *)last_timer(&tree, chain);

		if (chain->length > 1 && !paths_fit(timer))
			continue;
		add_cost(&tree, timer, path_of(&tree, chain, MOST_LEVELS), chain->row->calls,
			 chain->row->self);
		if (chain->length > 1)
			timer->last_path = chain->path;
		else if (timer->role == ROLE_TIMER)
			*vec_add(&process->inclusives) =
				(struct inclusive){thread, metric_of(&tree, ROLE_TIMER),
						   timer->frame, chain->row->total};
	}
	for (uint32_t id = 0; id < tree.timers.count; id++)
		if (tree.timers.at[id].flat)
			add_rest(&tree, id);
	if (clock)
		add_mpi_calls(&tree, first_cost);
	strtab_release(&tree.names);
	strtab_release(&tree.endings);
	vec_release(&tree.timers);
	vec_release(&tree.steps);
	vec_release(&tree.chains);
	vec_release(&tree.chain_of_ending);
	cost_index_release(&tree.costs);
	strbuf_release(&tree.name);
	strbuf_release(&tree.file);
}
