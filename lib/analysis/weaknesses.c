/* What a report says about its own data: ranks that are missing, did not end well, or warn. */
#include "analysis/split.h"
#include "analysis/view.h"
#include "base/clock.h"

enum { MOST_RANGES = 6, MOST_WARNINGS = 8 };

/* Takes the ranges. */
static void note_ranks(struct table *table, struct ranges *ranks, const char *one, const char *many,
		       const char *rest)
{
	struct strbuf list = {0};

	if (ranks->count) {
		bool is_one = ranks->count == 1 && ranks->at->first == ranks->at->last;

		ranges_print(ranks, MOST_RANGES, &list);
		table_note(table, "%s %s %s%s", is_one ? "rank" : "ranks", strbuf_text(&list),
			   is_one ? one : many, rest);
	}
	strbuf_release(&list);
	vec_release(ranks);
}

static int by_number(const void *a, const void *b)
{
	return COMPARE((*(const struct rank *const *)a)->number,
		       (*(const struct rank *const *)b)->number);
}

static void note_states(const struct run *run, struct table *table)
{
	struct ranges states[STATE_KILLED + 1] = {0}, cut = {0};
	VEC(const struct rank *) ranks = {0};
	int64_t newest_unix_ns = 0;

	vec_each(rank, &run->ranks)
		*vec_add(&ranks) = rank;
	vec_sort(&ranks, by_number);
	vec_each(slot, &ranks) {
		const struct rank *rank = *slot;

		ranges_append(&states[rank_state(rank)], rank->number);
		for (size_t i = 0; i < rank->process_count; i++)
			if (rank->processes[i]->cut)
				ranges_append(&cut, rank->number);
		newest_unix_ns =
			MAX(newest_unix_ns, (int64_t)((uint64_t)rank->lead->head.start_unix_ns +
						      (uint64_t)rank->lead->head.wall_ns));
	}
	char *age = xformat(" still running when last written, %.0f s ago",
			    MAX((double)(clock_ns(CLOCK_REALTIME) - newest_unix_ns) / 1e9, 0));

	note_ranks(table, &states[STATE_RUNNING], "was", "were", age);
	note_ranks(table, &states[STATE_KILLED], "was", "were", " killed");
	note_ranks(table, &states[STATE_ABORTED], "aborted", "aborted", "");
	note_ranks(table, &states[STATE_FAILED], "failed", "failed", "");
	note_ranks(table, &cut, "has a file", "have files",
		   " cut short; what precedes the cut counts");
	vec_release(&states[STATE_FINISHED]);
	vec_release(&ranks);
	free(age);
}

/* The ranks of each world come in rising order, so the gaps show. */
static void note_missing(const struct run *run, struct table *table)
{
	struct ranges missing = {0};
	int64_t expected = 0;

	if (run->selection.ranks.count || run->is_part)
		return;
	vec_each(rank, &run->ranks) {
		const struct process_head *head = &rank->lead->head;
		bool is_last = rank + 1 == run->ranks.at + run->ranks.count ||
			       !process_same_world(rank[1].lead, rank->lead);

		if (rank->number > expected && head->ranks)
			*vec_add(&missing) = (struct range){expected, rank->number - 1};
		expected = MIN(rank->number, INT64_MAX - 1) + 1;
		if (!is_last)
			continue;
		if (head->ranks > expected)
			*vec_add(&missing) = (struct range){expected, head->ranks - 1};
		note_ranks(table, &missing, "is", "are", " missing: sums leave them out");
		expected = 0;
	}
	vec_release(&missing);
}

static void note_warnings(const struct run *run, struct table *table)
{
	struct strtab messages = {0};

	vec_each(warning, &run->warnings)
		strtab_string(&messages, *warning);
	vec_each(process, &run->processes)
		vec_each(warning, &(*process)->warnings)
			strtab_string(&messages, warning->message);
	for (size_t i = 0; i < MIN(messages.strings.count, MOST_WARNINGS); i++)
		table_note(table, "%s", messages.strings.at[i].text);
	if (messages.strings.count > MOST_WARNINGS)
		table_note(table, "%zu more warnings stand in the profiles' warning records",
			   messages.strings.count - MOST_WARNINGS);
	strtab_release(&messages);
}

void view_note_weaknesses(const struct run *run, struct table *table)
{
	note_states(run, table);
	note_missing(run, table);
	if (run_always_paused(run))
		table_note(table, "measuring was paused throughout; hpcprof_enable(), "
				  "MPI_Pcontrol(1) or --control starts it");
	note_warnings(run, table);
}
