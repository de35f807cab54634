/* The view `critical-path`: what ran along the chain of work that set the job's run time. */
#include "analysis/calltree.h"
#include "analysis/events.h"

static const struct column columns[] = {
	{"name", COLUMN_KEY, "the function"},
	{"rank", COLUMN_KEY, "the rank that ran it"},
	{"seconds", COLUMN_MAIN | COLUMN_SUM, "its own time on the path"},
	{"pct", 0, "its share of the path"},
	{0},
};

struct share {
	uint32_t function; /* NONE for the time that nothing accounts for */
	int64_t rank, ns;
};

struct open_span {
	int64_t end_ns;
	uint32_t node;
};

struct open_spans {
	struct open_span *at;
	size_t count, capacity;
};

struct walk {
	const struct run *run;
	const struct timeline_tap *tap;
	enum source source;
	bool *in_region;
	struct idmap share_ids, stack_ids;
	VEC(struct share) shares;
	VEC(struct open_spans) stacks; /* of each thread; a process's lie together */
	int64_t length_ns, uncharged_ns; /* of the path, and of the segment at hand */

	/* What the next event most likely needs again. */
	uint32_t *last_shares; /* by node; one more than an index */
	const struct process *last_process;
	size_t first_stack;

	/* The events follow the path's segments. */
	struct process_set processes;
	uint64_t next_repeat;
	struct timeline_reader *reader;
	const struct event *event; /* read but not yet used; NULL at the end */
	int status;
	struct error *err;
};

static uint32_t share_of(struct walk *walk, int64_t rank, uint32_t function)
{
	uint32_t id = idmap_intern(&walk->share_ids, id_pair((uint32_t)rank, function),
				   (uint32_t)walk->shares.count);

	if (id == walk->shares.count)
		*vec_add(&walk->shares) = (struct share){function, rank};
	return id;
}

static void charge(struct walk *walk, const struct process *process, uint32_t node, int64_t ns)
{
	if (node == NONE || !is_in_region(walk->in_region, node))
		return;

	uint32_t *last = &walk->last_shares[node];

	if (!*last || walk->shares.at[*last - 1].rank != process_rank(process))
		*last = 1 + share_of(walk, process_rank(process),
				     working_function(walk->run->catalog, node));
	add_ns(&walk->shares.at[*last - 1].ns, ns);
	add_ns(&walk->uncharged_ns, -ns);
}

static struct open_spans *stack_of(struct walk *walk, const struct process *process,
				   uint32_t thread)
{
	if (process != walk->last_process) {
		walk->last_process = process;
		walk->first_stack = idmap_intern(&walk->stack_ids, (uintptr_t)process->timeline,
						 (uint32_t)walk->stacks.count);
		if (walk->first_stack == walk->stacks.count)
			vec_resize(&walk->stacks, walk->first_stack + process->threads.count + 1);
	}
	return &walk->stacks.at[walk->first_stack + MIN(thread, process->threads.count)];
}

/* Charges the innermost of the thread's spans at each moment from *now_ns to until_ns. */
static void charge_spans(struct walk *walk, const struct path_segment *segment, int64_t *now_ns,
			 int64_t until_ns)
{
	struct open_spans *stack = stack_of(walk, segment->process, segment->thread);

	while (stack->count && *now_ns < until_ns) {
		const struct open_span *span = &stack->at[stack->count - 1];
		int64_t end_ns = MIN(span->end_ns, until_ns);

		if (end_ns > *now_ns) {
			charge(walk, segment->process, span->node, end_ns - *now_ns);
			*now_ns = end_ns;
		}
		stack->count -= span->end_ns <= until_ns;
	}
	*now_ns = MAX(*now_ns, until_ns);
}

static void open_span(struct walk *walk, const struct event *event)
{
	struct open_spans *stack = stack_of(walk, event->process, event->thread);

	stack->count = MIN(stack->count, event->depth);
	if (stack->count == stack->capacity)
		vec_add(stack);
	else
		stack->count++;
	stack->at[stack->count - 1] =
		(struct open_span){event->time_ns + event->duration_ns, event_node(event)};
}

static void read_event(struct walk *walk)
{
	int status = walk->reader ? timeline_next(walk->reader, &walk->event, walk->err) : -1;

	if (status <= 0)
		walk->event = NULL;
	walk->status = MIN(walk->status, status);
}

static void open_repeat(struct walk *walk, uint64_t repeat)
{
	const struct run *run = walk->run;

	timeline_close(walk->reader);
	walk->next_repeat = repeat;
	next_repeat(run->processes.at, run->processes.count, &walk->next_repeat, &walk->processes);
	walk->reader = timeline_open(run, walk->processes.at, walk->processes.count, walk->err);
	read_event(walk);
}

/* A sample counts whole where its moment falls, so that short segments get their due on average. */
static void follow(void *context, const struct path_segment *segment)
{
	struct walk *walk = context;
	int64_t now_ns = segment->start_ns;

	if (walk->tap)
		walk->tap->segment(walk->tap->context, segment);
	if (!walk->status && segment->process->head.repeat >= walk->next_repeat)
		open_repeat(walk, segment->process->head.repeat);
	add_ns(&walk->length_ns, segment->end_ns - segment->start_ns);
	walk->uncharged_ns = segment->end_ns - segment->start_ns;
	for (; walk->event && walk->event->time_ns < segment->end_ns; read_event(walk)) {
		const struct event *event = walk->event;
		bool is_on_path = event->process->timeline == segment->process->timeline &&
				  event->thread == segment->thread &&
				  event->time_ns >= segment->start_ns;

		if (walk->source == SOURCE_CALLS && event->kind == EVENT_SPAN) {
			if (is_on_path)
				charge_spans(walk, segment, &now_ns, event->time_ns);
			open_span(walk, event);
		} else if (walk->source != SOURCE_CALLS && is_on_path &&
			   (event->kind == EVENT_SAMPLE || event->kind == EVENT_BLOCKED)) {
			charge(walk, event->process, event_node(event), event->duration_ns);
		}
	}
	if (walk->source == SOURCE_CALLS)
		charge_spans(walk, segment, &now_ns, segment->end_ns);

	uint32_t rest = share_of(walk, process_rank(segment->process), NONE);

	add_ns(&walk->shares.at[rest].ns, walk->in_region ? 0 : walk->uncharged_ns);
}

static void add_rows(const struct walk *walk, struct table *table)
{
	bool is_sampled = walk->source != SOURCE_CALLS;
	const char *rest = is_sampled ? "[not running]" : "[not measured]";
	int64_t rest_ns = 0;

	vec_each(share, &walk->shares) {
		if (share->ns <= 0)
			continue;
		rest_ns += share->function == NONE ? share->ns : 0;
		table_add(table,
			  cell_symbol(
				  share->function == NONE
					  ? rest
					  : walk->run->catalog->functions.at[share->function].name),
			  cell_id(share->rank), cell_ns(share->ns),
			  cell_share((double)share->ns, (double)walk->length_ns));
	}
	table_sort(table, table_column(table, "seconds"), false);
	table_heading(table, "%.4g s on the critical path, by %s.",
		      (double)walk->length_ns / 1e9 / (double)walk->run->repeats,
		      is_sampled ? "samples" : "measured calls");
	if (is_sampled && rest_ns > walk->length_ns / 2 &&
	    !walk->run->totals[SOURCE_BLOCKED].metric)
		table_note(table,
			   "most of the path was spent asleep, blocked or waiting for a core; "
			   "'hpcprof record --clock wall' shows where");
}

static int build(const struct run *run, const struct view_options *options, struct table *table,
		 struct error *err)
{
	const char *tool = run_info(run, "tool");
	struct walk walk = {run, options->tap, .err = err};

	if (run_require_timeline(run, err) < 0 ||
	    calltree_choose_source(run, options->source, &walk.source, err) < 0)
		return -1;
	if (*tool && strcmp(tool, "record") != 0) {
		table->if_empty = "No critical path.";
		table_note(table, "a critical path needs to know what waited for what, which only "
				  "'hpcprof record' keeps");
		return 0;
	}
	if (run->totals[walk.source].unit && strcmp(run->totals[walk.source].unit, "ns") != 0)
		return error_set(err, "%s was sampled on %s, not on time; try --source calls",
				 run->name, run->totals[walk.source].metric);
	walk.in_region = nodes_in_region(run);
	walk.last_shares = xcalloc(run->catalog->nodes.count, sizeof(*walk.last_shares));

	int status = timeline_critical_path(run, follow, &walk, err);

	add_rows(&walk, table);
	table->if_empty = "The critical path does not pass through what was chosen.";
	note_timeline_weaknesses(run, table);
	timeline_close(walk.reader);
	vec_each(stack, &walk.stacks)
		vec_release(stack);
	vec_release(&walk.stacks);
	vec_release(&walk.shares);
	vec_release(&walk.processes);
	idmap_release(&walk.share_ids);
	idmap_release(&walk.stack_ids);
	free(walk.in_region);
	free(walk.last_shares);
	return MIN(status, walk.status);
}

REGISTER(view, critical_path) = {
	.name = "critical-path",
	.summary = "the functions that set the job's run time",
	.columns = columns,
	.needs_paths = true,
	.needs_timeline = true,
	.build = build,
};
