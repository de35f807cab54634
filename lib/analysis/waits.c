/* The view `waits`: who waited for whom, and what the other was doing meanwhile. */
#include "analysis/events.h"
#include "model/timeline/keymap.h"

/* How far back a thread's samples are remembered, in changes of function. */
enum { HISTORY_LIMIT = 1024 };

static const struct column columns[] = {
	{"kind", COLUMN_KEY, "late-sender, late-receiver, collective, or unfinished"},
	{"rank", COLUMN_KEY, "the rank that waited"},
	{"cause_rank", COLUMN_KEY, "the rank that it waited for"},
	{"where", COLUMN_ESSENTIAL,
	 "what that rank mostly ran meanwhile, and the call that it came to late"},
	{"seconds", COLUMN_MAIN | COLUMN_SUM, "the time spent waiting"},
	{"count", COLUMN_SUM, "how many calls waited"},
	{"max_s", COLUMN_EXTRA, "the longest single wait"},
	{"waited_in", COLUMN_KEY, "the call that waited"},
	{0},
};

static const char *const kind_words[] = {"late-sender", "late-receiver", "collective",
					 "unfinished"};

struct cause {
	int64_t total_ns, max_ns;
	uint64_t count;
	int64_t rank, cause_rank;
	uint32_t kind, place, cause_place;
	uint32_t function; /* that was sampled most */
	int64_t function_ns;
};

/* Samples in a row that were all in one function. */
struct stint {
	int64_t start_ns, end_ns;
	int64_t last_weight_ns;
	uint32_t function;
};

struct history {
	struct stint *at;
	size_t count, capacity;
};

/* What is needed of a process at each wait. */
struct suspect {
	int64_t rank;
	int64_t sampled_until_ns;
};

struct inquiry {
	const struct run *run;
	bool *in_region;
	const struct timeline_tap *tap;
	struct suspect *suspects; /* by process */
	struct keymap cause_ids; /* one more than an index */
	VEC(struct cause) causes;
	struct idmap history_ids, share_ids;
	VEC(struct history) histories;
	VEC(int64_t) shares; /* of a function in a cause */
};

static struct history *history_of(struct inquiry *inquiry, uint32_t process, uint32_t thread)
{
	uint32_t id = idmap_intern(&inquiry->history_ids, id_pair(process, thread),
				   (uint32_t)inquiry->histories.count);

	return id == inquiry->histories.count ? vec_add(&inquiry->histories)
					      : &inquiry->histories.at[id];
}

static void see_sample(void *context, const struct event *sample, uint32_t process)
{
	struct inquiry *inquiry = context;
	uint32_t node = event_node(sample);

	if (node == NONE)
		return;

	struct history *history = history_of(inquiry, process, sample->thread);
	struct stint *last = history->count ? &history->at[history->count - 1] : NULL;
	struct stint stint = {sample->time_ns - sample->duration_ns, sample->time_ns,
			      sample->duration_ns, working_function(inquiry->run->catalog, node)};

	inquiry->suspects[process].sampled_until_ns = sample->time_ns;
	if (last && last->function == stint.function) {
		last->end_ns = stint.end_ns;
		last->last_weight_ns = stint.last_weight_ns;
		return;
	}
	if (last)
		stint.start_ns = MAX(stint.start_ns, last->end_ns);
	if (last && history->count == HISTORY_LIMIT) {
		history->count /= 2;
		memcpy(history->at, history->at + history->count, history->count * sizeof(stint));
	}
	*vec_add(history) = stint;
}

/* Credits the functions that the late thread was sampled in during the wait. */
static void share_out(struct inquiry *inquiry, uint32_t cause_id, const struct wait *wait,
		      int64_t start_ns, int64_t end_ns)
{
	const struct history *history =
		history_of(inquiry, wait->cause.process, wait->cause.thread);
	struct cause *cause = &inquiry->causes.at[cause_id];

	for (size_t i = history->count; i-- && history->at[i].end_ns > start_ns;) {
		const struct stint *stint = &history->at[i];
		int64_t ns = MIN(stint->end_ns, end_ns) - MAX(stint->start_ns, start_ns);

		if (ns <= 0)
			continue;
		/* Most short waits have no sample, so one that has stands for those too. */
		if (stint->end_ns <= end_ns)
			ns = MAX(ns, stint->last_weight_ns);

		uint32_t id = idmap_intern(&inquiry->share_ids, id_pair(cause_id, stint->function),
					   (uint32_t)inquiry->shares.count);

		vec_resize(&inquiry->shares, inquiry->share_ids.count);
		add_ns(&inquiry->shares.at[id], ns);
		if (inquiry->shares.at[id] > cause->function_ns) {
			cause->function_ns = inquiry->shares.at[id];
			cause->function = stint->function;
		}
	}
}

static inline uint32_t place_of(const struct inquiry *inquiry, const struct call *call)
{
	return call->node == NONE ? NONE : inquiry->run->catalog->nodes.at[call->node].place;
}

/* What tells one row from another. */
static inline struct key key_of(const struct inquiry *inquiry, const struct wait *wait)
{
	return (struct key){
		(uint64_t)inquiry->suspects[wait->call.process].rank,
		(uint64_t)inquiry->suspects[wait->cause.process].rank << 2 | wait->kind,
		id_pair(place_of(inquiry, &wait->call), place_of(inquiry, &wait->cause))};
}

static uint32_t add_cause(struct inquiry *inquiry, const struct wait *wait)
{
	*vec_add(&inquiry->causes) =
		(struct cause){.rank = inquiry->suspects[wait->call.process].rank,
			       .cause_rank = inquiry->suspects[wait->cause.process].rank,
			       .kind = wait->kind,
			       .place = place_of(inquiry, &wait->call),
			       .cause_place = place_of(inquiry, &wait->cause)};
	*keymap_place(&inquiry->cause_ids, key_of(inquiry, wait)) = (void *)inquiry->causes.count;
	return (uint32_t)inquiry->causes.count - 1;
}

static inline void charge(struct inquiry *inquiry, uint32_t id, const struct wait *wait)
{
	const struct selection *selection = &inquiry->run->selection;
	struct cause *cause = &inquiry->causes.at[id];
	int64_t start_ns = wait->call.start_ns, end_ns = wait->cause.start_ns;

	if (selection->has_window) {
		start_ns = MAX(start_ns, selection->from_ns);
		end_ns = MIN(end_ns, selection->to_ns);
	}
	add_ns(&cause->total_ns, end_ns - start_ns);
	cause->max_ns = MAX(cause->max_ns, end_ns - start_ns);
	cause->count++;
	if (inquiry->suspects[wait->cause.process].sampled_until_ns > start_ns &&
	    cause->kind != WAIT_UNFINISHED)
		share_out(inquiry, id, wait, start_ns, end_ns);
}

/* In stages, so that a large job's misses of the cache overlap. */
static void see_waits(void *context, const struct wait *waits, size_t count)
{
	struct inquiry *inquiry = context;
	struct key keys[MOST_WAITS_AT_ONCE];
	uint32_t ids[MOST_WAITS_AT_ONCE];

	for (size_t i = 0; i < count; i++) {
		keys[i] = key_of(inquiry, &waits[i]);
		keymap_prefetch(&inquiry->cause_ids, keys[i]);
	}
	for (size_t i = 0; i < count; i++) {
		void **slot = keymap_find(&inquiry->cause_ids, keys[i]);

		ids[i] = !is_in_region(inquiry->in_region, waits[i].call.node) ? NONE
			 : slot ? (uint32_t)(uintptr_t)*slot - 1
				: add_cause(inquiry, &waits[i]);
		if (ids[i] != NONE)
			__builtin_prefetch(&inquiry->causes.at[ids[i]]);
	}
	for (size_t i = 0; i < count; i++)
		if (ids[i] != NONE)
			charge(inquiry, ids[i], &waits[i]);
}

static void see_unended(void *context, const struct call *call)
{
	struct call nobody = {.start_ns = call->end_ns, .process = call->process, .node = NONE};

	see_waits(context, &(struct wait){*call, nobody, WAIT_UNFINISHED}, 1);
}

static void describe_call(struct strbuf *out, const struct catalog *catalog, uint32_t id)
{
	if (id == NONE)
		return strbuf_add(out, "[unknown]");

	const struct place *place = &catalog->places.at[id];

	strbuf_add(out, catalog->functions.at[place->function].name);
	if (*place->caller)
		strbuf_format(out, " in %s", place->caller);
	if (place->line)
		strbuf_format(out, " (%s:%u)", basename(place->file), place->line);
}

static void add_row(const struct catalog *catalog, const struct cause *cause, struct table *table)
{
	struct strbuf where = {0}, waited_in = {0};
	bool is_unfinished = cause->kind == WAIT_UNFINISHED;

	/* A few samples say nothing about a rank that mostly slept. */
	if (cause->function_ns && cause->function_ns >= cause->total_ns / 10)
		strbuf_format(&where, "%s, then ", catalog->functions.at[cause->function].name);
	if (is_unfinished)
		strbuf_add(&where, "it never returned; see --view hang");
	else
		describe_call(&where, catalog, cause->cause_place);
	describe_call(&waited_in, catalog, cause->place);
	table_add(table, cell_text(kind_words[cause->kind]), cell_id(cause->rank),
		  is_unfinished ? cell_empty() : cell_id(cause->cause_rank),
		  cell_symbol(arena_string(&table->arena, strbuf_text(&where))),
		  cell_ns(cause->total_ns), cell_count(cause->count), cell_ns(cause->max_ns),
		  cell_symbol(arena_string(&table->arena, strbuf_text(&waited_in))));
	strbuf_release(&where);
	strbuf_release(&waited_in);
}

static void pass_on_message(void *context, const struct message *message)
{
	const struct timeline_tap *tap = ((const struct inquiry *)context)->tap;

	tap->message(tap->context, message);
}

static struct suspect *list_suspects(const struct run *run)
{
	struct process_set job = run_job(run);
	struct suspect *suspects = xcalloc(job.count, sizeof(*suspects));

	for (size_t i = 0; i < job.count; i++)
		suspects[i] = (struct suspect){process_rank(job.at[i]), INT64_MIN};
	return suspects;
}

static int build(const struct run *run, const struct view_options *options, struct table *table,
		 struct error *err)
{
	if (run_require_timeline(run, err) < 0)
		return -1;

	const char *unit = run->totals[SOURCE_SAMPLES].unit;
	struct inquiry inquiry = {run, nodes_in_region(run), options->tap, list_suspects(run)};
	struct match_handlers handlers = {
		.waits = see_waits, .unended = see_unended, .context = &inquiry};

	handlers.message = options->tap ? pass_on_message : NULL;
	handlers.path = options->tap ? options->tap->path : NULL;
	handlers.sample = !unit || !strcmp(unit, "ns") ? see_sample : NULL;

	int status = timeline_match(run, &handlers, err);

	vec_each(cause, &inquiry.causes)
		add_row(run->catalog, cause, table);
	table_sort(table, table_column(table, "seconds"), false);
	table->if_empty = "No MPI call was seen to wait for another rank.";
	note_timeline_weaknesses(run, table);
	vec_each(history, &inquiry.histories)
		vec_release(history);
	vec_release(&inquiry.histories);
	vec_release(&inquiry.shares);
	vec_release(&inquiry.causes);
	idmap_release(&inquiry.history_ids);
	idmap_release(&inquiry.share_ids);
	free(inquiry.cause_ids.entries);
	free(inquiry.suspects);
	free(inquiry.in_region);
	return status;
}

REGISTER(view, waits) = {
	.name = "waits",
	.summary = "time spent waiting in MPI, by the rank and the code that caused it",
	.columns = columns,
	.needs_paths = true,
	.needs_timeline = true,
	.holds_waiting = true,
	.build = build,
};
