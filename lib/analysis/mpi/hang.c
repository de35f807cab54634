/* The view `hang`: where each rank is, and which to blame. */
#include "analysis/mpi/stall.h"

static const struct column columns[] = {
	{"rank", COLUMN_KEY, "the world rank"},
	{"call", 0, "the MPI call that it is in or keeps repeating; empty outside MPI"},
	{"peer", 0, "the rank that this call waits for"},
	{"seconds", COLUMN_MAIN, "how long it had been there when its profile was written"},
	{"verdict", COLUMN_ESSENTIAL, "suspect, waiting, progressing or finished"},
	{"where", COLUMN_ESSENTIAL, "the call's site, or the code that runs outside MPI"},
	{"tag", 0, "the tag that it waits for"},
	{"comm", 0, "the communicator"},
	{"host", COLUMN_EXTRA, "where it runs"},
	{"pid", COLUMN_EXTRA, "its process id, for a debugger"},
	{"age_s", COLUMN_EXTRA, "how long ago its profile was written"},
	{"why", COLUMN_EXTRA, "what makes it a suspect"},
	{"world", COLUMN_KEY, "which launch or spawned world it belongs to, if there are several"},
	{0},
};

struct census {
	size_t verdicts[VERDICT_FINISHED + 1], running;
	double newest_age_ns, oldest_age_ns; /* of ranks that have not finished, if there are any */
	VEC(const char *) sentences;
	int64_t now_ns;
	bool has_worlds;
};

static struct cell text_or_empty(const char *text)
{
	return text && *text ? cell_text(text) : cell_empty();
}

static struct cell peer_cell(int64_t peer)
{
	if (peer == MPI_PEER_ANY || peer == MPI_PEER_OUTSIDE)
		return cell_text(peer == MPI_PEER_ANY ? "any" : "other-world");
	return peer < 0 ? cell_empty() : cell_id(peer);
}

static struct cell tag_cell(int64_t tag)
{
	return tag == MPI_TAG_ANY ? cell_text("any") : tag < 0 ? cell_empty() : cell_id(tag);
}

static void add_rank(const struct stall *stall, const struct stalled_rank *rank,
		     struct census *census, struct table *table)
{
	static const char *const verdicts[] = {"suspect", "waiting", "progressing", "finished"};
	const struct process_head *head = &rank->process->head;
	double age_ns = MAX(
		(double)census->now_ns - (double)head->start_unix_ns - (double)head->wall_ns, 0);
	int64_t for_ns = rank->position ? rank->position->for_ns : rank->idle_ns;

	table_add(table, cell_id(process_rank(rank->process)),
		  text_or_empty(stall_call(stall, rank)), peer_cell(rank->peer),
		  rank->has_left ? cell_empty() : cell_ns(for_ns),
		  cell_text(verdicts[rank->verdict]), text_or_empty(stall_where(stall, rank)),
		  tag_cell(rank->tag),
		  text_or_empty(rank->comm ? arena_string(&table->arena, rank->comm->name) : NULL),
		  cell_text(head->host), cell_id(head->pid),
		  head->state == STATE_RUNNING ? cell_ns(MIN(age_ns, 9e18)) : cell_empty(),
		  text_or_empty(rank->why), text_or_empty(census->has_worlds ? head->world : NULL));
	census->verdicts[rank->verdict]++;
	census->running += head->state == STATE_RUNNING;
	if (rank->verdict != VERDICT_FINISHED) {
		census->newest_age_ns = MIN(census->newest_age_ns, age_ns);
		census->oldest_age_ns = MAX(census->oldest_age_ns, age_ns);
	}
}

static void add_headings(const struct census *census, struct table *table)
{
	if (census->verdicts[VERDICT_FINISHED] == table_rows(table)) {
		table_heading(table, "Every rank has finished: nothing hangs.");
		return;
	}

	const char *newest = time_phrase(census->newest_age_ns, &table->arena);
	const char *oldest = time_phrase(census->oldest_age_ns, &table->arena);
	bool is_one_age = census->oldest_age_ns - census->newest_age_ns < NS_PER_SECOND ||
			  !strcmp(newest, oldest);

	table_heading(table, "This data is %s%s%s old, from %s.", is_one_age ? "" : newest,
		      is_one_age ? "" : " to ", oldest,
		      census->running ? "while the job ran" : "when the job ended");
	vec_each(sentence, &census->sentences)
		table_heading(table, "%s", *sentence);
	if (census->sentences.count)
		return;
	if (!census->verdicts[VERDICT_WAITING])
		table_heading(table, "No suspects: no rank had been kept waiting in MPI.");
	else if (census->verdicts[VERDICT_PROGRESSING])
		table_heading(table,
			      "No suspects: some ranks wait, but others were still at work.");
	else
		table_heading(
			table,
			"No suspects: none of the ranks shown is missing from what the others "
			"wait for. The call may be slow, or the network or file system stuck.");
}

static int build(const struct run *run, const struct view_options *options, struct table *table,
		 struct error *err)
{
	struct census census = {.newest_age_ns = 9e18, .now_ns = clock_ns(CLOCK_REALTIME)};
	struct worlds worlds;
	uint64_t last_repeat = 0;

	(void)options;
	if (run->selection.region || run->selection.has_window)
		return error_set(
			err, "the view hang shows the end of a run, so --region, --from and --to "
			     "do not apply");
	worlds_init(&worlds, run);
	vec_each(world, &worlds) {
		const struct process_head *head = &world->members.at[0]->head;

		last_repeat = MAX(last_repeat, head->repeat);
		census.has_worlds |=
			!process_same_world(world->members.at[0], worlds.at->members.at[0]);
	}
	vec_each(world, &worlds) {
		struct stall stall;

		if (world->members.at[0]->head.repeat != last_repeat)
			continue;
		stall_init(&stall, world, &table->arena);
		stall_find_suspects(&stall);
		vec_each(rank, &stall.ranks)
			add_rank(&stall, rank, &census, table);
		vec_each(sentence, &stall.sentences)
			*vec_add(&census.sentences) = *sentence;
		stall_release(&stall);
	}
	if (worlds.count)
		add_headings(&census, table);
	if (worlds.count && (run->selection.ranks.count || run->selection.threads.count))
		table_note(table, "verdicts rest on the selected ranks and threads alone");
	table->if_empty = mpi_if_empty(run, "This input does not say where its ranks were.");
	vec_release(&census.sentences);
	worlds_release(&worlds);
	return 0;
}

REGISTER(view, hang) = {
	.name = "hang",
	.summary = "where each rank of a stuck or killed job is, and which is to blame",
	.columns = columns,
	.build = build,
};
