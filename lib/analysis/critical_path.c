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

/* A process, whose events are read as far as the path has come through it. */
struct visited {
	const struct process *process;
	struct timeline_reader *reader;
	struct open_spans *stacks; /* of each thread, and one for those that its profile lacks */
	int64_t next_ns; /* none of its unread events is earlier */
	int64_t rank;
	uint32_t rest; /* the share of the time that nothing accounts for, or NONE */
};

struct walk {
	const struct run *run;
	const struct timeline_tap *tap;
	enum source source;
	bool *in_region;
	struct process **chosen;
	struct visited *visited; /* by process */
	struct idmap share_ids;
	VEC(struct share) shares;
	uint32_t *
		last_shares; /* by node, which most likely needs it again; one more than an index */
	int64_t length_ns, uncharged_ns; /* of the path, and of the segment at hand */
	int status;
	struct error *err;
};

NEVER_NULL static struct share *share_of(struct walk *walk, int64_t rank, uint32_t function)
{
	uint32_t id = idmap_intern(&walk->share_ids, id_pair((uint32_t)rank, function),
				   (uint32_t)walk->shares.count);

	if (id == walk->shares.count)
		*vec_add(&walk->shares) = (struct share){function, rank};
	return &walk->shares.at[id];
}

static inline void charge(struct walk *walk, int64_t rank, uint32_t node, int64_t ns)
{
	if (node == NONE || !is_in_region(walk->in_region, node))
		return;

	uint32_t *last = &walk->last_shares[node];
	struct share *share = *last ? &walk->shares.at[*last - 1] : NULL;

	if (!share || share->rank != rank) {
		share = share_of(walk, rank, working_function(walk->run->catalog, node));
		*last = (uint32_t)(share - walk->shares.at) + 1;
	}
	add_ns(&share->ns, ns);
	add_ns(&walk->uncharged_ns, -ns);
}

static struct open_spans *stack_of(const struct visited *visited, uint32_t thread)
{
	return &visited->stacks[MIN(thread, visited->process->threads.count)];
}

/* Charges the innermost of the thread's spans at each moment from now_ns to until_ns. */
static inline void charge_spans(struct walk *walk, int64_t rank, struct open_spans *stack,
				int64_t now_ns, int64_t until_ns)
{
	while (stack->count && now_ns < until_ns) {
		const struct open_span *span = &stack->at[stack->count - 1];
		int64_t end_ns = MIN(span->end_ns, until_ns);

		if (end_ns > now_ns) {
			charge(walk, rank, span->node, end_ns - now_ns);
			now_ns = end_ns;
		}
		stack->count -= span->end_ns <= until_ns;
	}
}

static inline void open_span(struct open_spans *stack, const struct event *event)
{
	size_t depth = stack->count = MIN(stack->count, event->depth);

	if (depth == stack->capacity)
		vec_add(stack);
	stack->count = depth + 1;
	stack->at[depth] =
		(struct open_span){event->time_ns + event->duration_ns, event_node(event)};
}

/* The process's next event if it is before that time, or else NULL. */
static inline const struct event *take_event(struct walk *walk, struct visited *visited,
					     int64_t before_ns)
{
	struct timeline_reader *reader = visited->reader;

	if (reader->next == reader->end) {
		int status = timeline_advance(reader, walk->err);

		walk->status = MIN(walk->status, status);
		if (status <= 0) {
			visited->next_ns = INT64_MAX;
			return NULL;
		}
	}
	visited->next_ns = reader->next->time_ns;
	return visited->next_ns < before_ns ? reader->next++ : NULL;
}

static bool is_on_path(const struct path_segment *segment, const struct event *event)
{
	return event->thread == segment->thread && event->time_ns >= segment->start_ns;
}

static void charge_calls(struct walk *walk, struct visited *visited,
			 const struct path_segment *segment)
{
	struct open_spans *stack = stack_of(visited, segment->thread);
	int64_t now_ns = segment->start_ns;

	for (const struct event *event; (event = take_event(walk, visited, segment->end_ns));) {
		if (event->kind != EVENT_SPAN)
			continue;
		if (is_on_path(segment, event)) {
			charge_spans(walk, visited->rank, stack, now_ns, event->time_ns);
			now_ns = event->time_ns;
			open_span(stack, event);
		} else {
			open_span(stack_of(visited, event->thread), event);
		}
	}
	charge_spans(walk, visited->rank, stack, now_ns, segment->end_ns);
}

/* A sample counts whole where its moment falls, so that short segments get their due on average. */
static void charge_samples(struct walk *walk, struct visited *visited,
			   const struct path_segment *segment)
{
	for (const struct event *event; (event = take_event(walk, visited, segment->end_ns));)
		if (event_is_sample(event) && is_on_path(segment, event))
			charge(walk, visited->rank, event_node(event), event->duration_ns);
}

static void begin_visit(struct walk *walk, uint32_t index)
{
	const struct process *process = walk->chosen[index];
	struct event_choice choice = {.in_crowd = walk->run->processes.count > CROWD_PROCESSES,
				      .samples_suffice = walk->source != SOURCE_CALLS};

	walk->visited[index] = (struct visited){
		.process = process,
		.reader = timeline_open(walk->run, &walk->chosen[index], 1, choice, walk->err),
		.stacks = xcalloc(process->threads.count + 1, sizeof(struct open_spans)),
		.next_ns = INT64_MIN,
		.rank = process_rank(process),
		.rest = NONE};
	if (!walk->visited[index].reader)
		walk->status = -1;
}

static void end_visit(struct visited *visited)
{
	for (size_t i = 0; visited->process && i <= visited->process->threads.count; i++)
		vec_release(&visited->stacks[i]);
	free(visited->stacks);
	timeline_close(visited->reader);
}

static void follow(void *context, const struct path_segment *segment)
{
	struct walk *walk = context;
	struct visited *visited = &walk->visited[segment->process];

	if (walk->tap)
		walk->tap->segment(walk->tap->context, segment);
	if (!visited->process && walk->status >= 0)
		begin_visit(walk, segment->process);
	if (walk->status < 0)
		return;
	add_ns(&walk->length_ns, segment->end_ns - segment->start_ns);
	walk->uncharged_ns = segment->end_ns - segment->start_ns;
	if (walk->source == SOURCE_CALLS)
		charge_calls(walk, visited, segment);
	else if (visited->next_ns < segment->end_ns)
		charge_samples(walk, visited, segment);

	struct share *rest = visited->rest == NONE ? share_of(walk, visited->rank, NONE)
						   : &walk->shares.at[visited->rest];

	visited->rest = (uint32_t)(rest - walk->shares.at);
	add_ns(&rest->ns, walk->in_region ? 0 : walk->uncharged_ns);
}

static int walk_path(struct walk *walk)
{
	const struct run *run = walk->run;
	struct critical_path *found = walk->tap ? walk->tap->path : NULL;
	struct critical_path *path = found ? found : critical_path_new(run);
	size_t processes = run_job(run).count;

	walk->in_region = nodes_in_region(run);
	walk->chosen = run_chosen(run);
	walk->visited = xcalloc(processes, sizeof(*walk->visited));
	walk->last_shares = xcalloc(run->catalog->nodes.count, sizeof(*walk->last_shares));

	int status = critical_path_follow(path, follow, walk, walk->err);

	if (!found)
		critical_path_free(path);
	for (size_t i = 0; i < processes; i++)
		end_visit(&walk->visited[i]);
	idmap_release(&walk->share_ids);
	free(walk->in_region);
	free(walk->chosen);
	free(walk->visited);
	free(walk->last_shares);
	return MIN(status, walk->status);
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

	int status = walk_path(&walk);

	add_rows(&walk, table);
	table->if_empty = "The critical path does not pass through what was chosen.";
	note_timeline_weaknesses(run, table);
	vec_release(&walk.shares);
	return status;
}

REGISTER(view, critical_path) = {
	.name = "critical-path",
	.summary = "the functions that set the job's run time",
	.columns = columns,
	.needs_paths = true,
	.needs_timeline = true,
	.holds_waiting = true,
	.build = build,
};
