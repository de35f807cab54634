/* The view `calls`: the log of events. */
#include "analysis/events.h"

enum { ACTIONS_SHOWN = 8 };

static const struct column columns[] = {
	{"time_s", COLUMN_KEY | COLUMN_MOMENT, "when it began, from the start of the job"},
	{"rank", COLUMN_KEY, "the rank"},
	{"thread", COLUMN_KEY, "the thread; 0 is the main one"},
	{"name", COLUMN_KEY, "the function, MPI call, region or task"},
	{"duration_s", COLUMN_MAIN, "how long it took, with all that it called"},
	{"detail", COLUMN_ESSENTIAL, "an MPI call's arguments, or where a task came from"},
	{"depth", COLUMN_EXTRA, "how many of the thread's events it lies inside"},
	{"file", COLUMN_EXTRA | COLUMN_FILE, "the source file of the function or the call site"},
	{"line", COLUMN_EXTRA, "the line there"},
	{"repeat", COLUMN_EXTRA, "which repeat of the run, from 0"},
	{0},
};

static const char unnamed[] = "[unknown]", submission[] = "[submit]";

struct log {
	const struct run *run;
	struct table *table;
	bool of_samples;
	bool *wanted; /* by node */
	bool *in_region;
	bool wants_unnamed, wants_submissions;
	struct strbuf detail;
};

static void add_key(struct strbuf *out, const char *key)
{
	if (out->length)
		strbuf_char(out, ' ');
	strbuf_add(out, key);
}

static void add_number(struct strbuf *out, const char *key, uint64_t value)
{
	add_key(out, key);
	strbuf_unsigned(out, value);
}

static void add_peer(struct strbuf *out, const char *key, int32_t peer)
{
	if (peer >= 0) {
		add_number(out, key, (uint64_t)peer);
	} else if (peer == PEER_ANY) {
		add_key(out, key);
		strbuf_add(out, "any");
	}
}

static void add_comm(struct strbuf *out, const struct process *process, uint64_t id)
{
	add_key(out, "comm=");
	vec_each(comm, &process->mpi_comms)
		if (comm->id == id)
			return strbuf_add(out, comm->name);
	strbuf_format(out, "%llx", (unsigned long long)id);
}

static void add_action(struct strbuf *out, const struct event *event, const struct action *action)
{
	bool is_collective = action_starts_collective(action);

	if (action->kind != ACTION_ALL_TO_ALL && action->kind != ACTION_AMONG_SOME)
		add_peer(out, is_collective ? "root=" : "peer=", action->peer);
	if (!is_collective && action->kind != ACTION_COLLECTED)
		add_peer(out, "tag=", action->tag);
	if (action->count || *action->type)
		add_number(out, "count=", action->count);
	if (*action->type) {
		add_key(out, "type=");
		strbuf_add(out, action->type);
	}
	if (action->bytes || action->kind == ACTION_SEND || action->kind == ACTION_RECEIVED)
		add_number(out, "bytes=", action->bytes);
	else if (action->bytes_in)
		add_number(out, "bytes=", action->bytes_in);
	if (action->comm)
		add_comm(out, event->process, action->comm);
}

/* A blocking receive is shown as one: what arrived, and which wildcards it came by. */
static void add_actions(struct strbuf *out, const struct event *event)
{
	const struct action *end = event->actions + MIN(event->action_count, ACTIONS_SHOWN);

	for (const struct action *action = event->actions; action < end; action++) {
		const struct action *post = action;
		bool is_start = action_moves_bytes(action) || action->kind == ACTION_POST;

		action += post->kind == ACTION_POST && post + 1 < end &&
			  post[1].kind == ACTION_RECEIVED;
		strbuf_add(out, out->length ? ";" : "");
		if (!is_start || post != event->actions || action + 1 != end)
			add_key(out, action_kind_words[action->kind]);
		add_action(out, event, action);
		if (post != action && post->peer == PEER_ANY)
			add_key(out, "any-source");
		if (post != action && post->tag == PEER_ANY)
			add_key(out, "any-tag");
	}
}

static const char *detail_of(struct log *log, const struct event *event, bool is_parallel)
{
	struct strbuf *out = &log->detail;

	out->length = 0;
	if (event->action_count)
		add_actions(out, event);
	if (event->action_count > ACTIONS_SHOWN)
		strbuf_format(out, "; and %u more", event->action_count - ACTIONS_SHOWN);
	if (event->flags & EVENT_SUBMITTED) {
		add_number(out, "latency_ns=", (uint64_t)MAX(event->time_ns - event->submit_ns, 0));
		if (event->submit_thread != NONE)
			add_number(out, "from_thread=", event->submit_thread);
	}
	if (event->kind == EVENT_BLOCKED)
		add_key(out, "blocked");
	/* A worker takes part in a parallel region without calling it. */
	if (event->flags & EVENT_CONTINUED && !is_parallel)
		add_key(out, "continued");
	if (event->flags & EVENT_UNFINISHED)
		add_key(out, "unfinished");
	return out->length ? arena_copy(&log->table->arena, out->data, out->length) : NULL;
}

static void add_event(struct log *log, const struct event *event, uint32_t node)
{
	const struct catalog *catalog = log->run->catalog;
	const struct place *place = node == NONE ? NULL : node_place(catalog, node);
	const char *name = event->kind == EVENT_SUBMIT ? submission
			   : place                     ? node_function(catalog, node)->name
						       : unnamed;
	bool has_line = place && place->line;

	table_add(
		log->table, cell_ns(event->time_ns), cell_id(process_rank(event->process)),
		cell_id(event->thread), cell_symbol(name),
		event->kind == EVENT_SUBMIT ? cell_empty() : cell_ns(event->duration_ns),
		cell_text(detail_of(log, event,
				    place && node_function(catalog, node)->kind == FRAME_PARALLEL)),
		event->kind == EVENT_SPAN ? cell_id(event->depth) : cell_empty(),
		has_line ? cell_text(place->file) : cell_empty(),
		has_line ? cell_id(place->line) : cell_empty(),
		cell_id(event->process->head.repeat));
}

static bool is_logged(const void *context, const struct event *event)
{
	const struct log *log = context;
	uint32_t node = event_node(event);

	if (event_is_sample(event) != log->of_samples)
		return false;
	if (event->kind == EVENT_SUBMIT)
		return log->wants_submissions && is_in_region(log->in_region, node);
	return node == NONE ? log->wants_unnamed : log->wanted[node];
}

static int add_events(struct log *log, const struct process_set *processes, struct error *err)
{
	struct event_choice choice = {
		.samples_suffice = log->of_samples, .takes = is_logged, .context = log};
	struct timeline_reader *reader =
		timeline_open(log->run, processes->at, processes->count, choice, err);
	const struct event *event;
	int status = reader ? 0 : -1;

	while (reader && !log->table->has_enough &&
	       (status = timeline_next(reader, &event, err)) > 0)
		add_event(log, event, event_node(event));
	timeline_close(reader);
	return MIN(status, 0);
}

static bool passes(const struct view_options *options, const char *name)
{
	return (!options->filter || pattern_matches(options->filter, name)) &&
	       !(options->exclude && pattern_matches(options->exclude, name));
}

static void choose_names(struct log *log, const struct view_options *options)
{
	const struct catalog *catalog = log->run->catalog;
	bool *named = xcalloc(catalog->functions.count, sizeof(*named));

	for (size_t id = 0; id < catalog->functions.count; id++)
		named[id] = passes(options, catalog->functions.at[id].name);
	log->in_region = nodes_in_region(log->run);
	log->wanted = xcalloc(catalog->nodes.count, sizeof(*log->wanted));
	for (uint32_t node = 0; node < catalog->nodes.count; node++)
		log->wanted[node] = named[node_place(catalog, node)->function] &&
				    is_in_region(log->in_region, node);
	log->wants_unnamed = passes(options, unnamed) && !log->in_region;
	log->wants_submissions = passes(options, submission);
	free(named);
}

static bool has_measured_calls(const struct run *run)
{
	vec_each(cost, &run->totals[SOURCE_CALLS].nodes)
		if (cost->count || cost->self)
			return true;
	return !run->totals[SOURCE_SAMPLES].metric && !run->totals[SOURCE_BLOCKED].metric;
}

static int build(const struct run *run, const struct view_options *options, struct table *table,
		 struct error *err)
{
	struct log log = {run, table};
	struct process_set processes = {0};
	int status = run_require_timeline(run, err);

	log.of_samples =
		options->source ? !strcmp(options->source, "samples") : !has_measured_calls(run);
	if (log.of_samples)
		table_heading(table, "Samples, each with the time that it stands for.");
	if (run->repeats > 1)
		table->columns.at[table_column(table, "repeat")].flags = COLUMN_KEY;
	table->if_empty = "No events.";
	choose_names(&log, options);
	for (uint64_t repeat = 0;
	     !status && next_repeat(run->processes.at, run->processes.count, &repeat, &processes);)
		status = add_events(&log, &processes, err);
	note_timeline_weaknesses(run, table);
	vec_release(&processes);
	strbuf_release(&log.detail);
	free(log.wanted);
	free(log.in_region);
	return status;
}

REGISTER(view, calls) = {
	.name = "calls",
	.summary = "every recorded event in time order, with its arguments",
	.columns = columns,
	.needs_paths = true,
	.needs_timeline = true,
	.streams = true,
	.filters_itself = true,
	.build = build,
};
