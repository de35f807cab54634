#include "analysis/diff/side.h"

#include "analysis/tasks.h"
#include "model/timeline/stream.h"

/* Starting and ending a process varies by about this much. */
static const double start_jitter_s = 0.0002, lone_start_jitter_s = 0.005;

void side_add(struct side *side, struct run *run)
{
	*vec_add(&side->runs) = run;
	/* A summary has only the mean of its repeats. */
	if (!run->repeat_parts.count)
		*vec_add(&side->trials) = run;
	vec_each(part, &run->repeat_parts)
		*vec_add(&side->trials) = *part;
}

void side_release(struct side *side)
{
	vec_each(run, &side->runs)
		run_free(*run);
	vec_release(&side->trials);
	vec_release(&side->runs);
}

int side_require_repeats(const struct side *side, struct error *err)
{
	const struct run *last = side->runs.at[side->runs.count - 1];
	const struct process_head *head = &last->processes.at[0]->head;

	for (size_t i = 0; i + 1 < side->runs.count; i++) {
		const struct run *run = side->runs.at[i];
		const struct process_head *other = &run->processes.at[0]->head;

		if (run->rank_count != last->rank_count)
			return error_set(err,
					 "%s and %s have %zu and %zu ranks, so they are no repeats",
					 run->name, last->name, run->rank_count, last->rank_count);
		if (head->start_unix_ns && head->start_unix_ns == other->start_unix_ns &&
		    head->wall_ns == other->wall_ns && !process_compare(head, other))
			return error_set(err, "%s and %s are the same run, not repeats", run->name,
					 last->name);
	}
	return 0;
}

static int64_t start_of(const struct side *side, size_t trial)
{
	return side->trials.at[trial]->processes.at[0]->head.start_unix_ns;
}

bool sides_are_paired(const struct side *a, const struct side *b)
{
	enum { FEWEST_PAIRS = 4 };

	if (a->trials.count != b->trials.count || a->trials.count < FEWEST_PAIRS)
		return false;
	for (size_t i = 1; i < a->trials.count; i++)
		if (MAX(start_of(a, i - 1), start_of(b, i - 1)) >=
		    MIN(start_of(a, i), start_of(b, i)))
			return false;
	return true;
}

/* With --region, the time in it of each process's thread that was there longest, as a mean. */
static int64_t chosen_wall_ns(const struct run *run)
{
	if (!run->selection.region)
		return run_wall_ns(run);

	struct region_cost *regions = regions_by_name(run);
	int64_t wall_ns = 0;

	for (size_t id = 0; id < run->catalog->functions.count; id++)
		if (regions[id].processes &&
		    function_is_region(&run->catalog->functions.at[id], run->selection.region))
			wall_ns =
				MAX(wall_ns, regions[id].wall_ns / (int64_t)regions[id].processes);
	free(regions);
	return wall_ns;
}

/* The caller frees the values. */
static struct series wall_series(const struct side *side, double scale)
{
	double *values = xcalloc(side->trials.count, sizeof(*values));
	double jitter = side->trials.count > 1 ? start_jitter_s : lone_start_jitter_s;

	for (size_t i = 0; i < side->trials.count; i++)
		values[i] = scale * (double)chosen_wall_ns(side->trials.at[i]) / 1e9;
	return (struct series){values, side->trials.count, jitter * jitter};
}

struct estimate sides_wall_change(const struct side *a, const struct side *b, double scale)
{
	struct series first = wall_series(a, scale), second = wall_series(b, 1);
	struct estimate estimate = estimate_change(first, second, sides_are_paired(a, b));

	free((void *)first.values);
	free((void *)second.values);
	return estimate;
}

const char *side_time_words(const struct side *side)
{
	return side->runs.at[0]->selection.region ? "time in the region" : "wall time";
}

int side_require_wall_time(const struct side *side, struct error *err)
{
	const struct run *run = side->runs.at[0];

	if (run->selection.has_window && run->selection.to_ns != INT64_MAX)
		return error_set(err, "--to gives every run the same wall time");
	if (!chosen_wall_ns(run))
		return error_set(err, "%s has no %s", run->name, side_time_words(side));
	return 0;
}

static const char *flaw_of(const struct rank *rank)
{
	static const char *const flaws[] = {[STATE_RUNNING] =
						    "had not ended when it was last written",
					    [STATE_FAILED] = "failed",
					    [STATE_ABORTED] = "aborted",
					    [STATE_KILLED] = "was killed"};

	for (size_t i = 0; i < rank->process_count; i++)
		if (rank->processes[i]->cut)
			return "has a file that is cut short";
	return flaws[rank_state(rank)];
}

static bool timeline_covers(const struct process *process, const struct selection *selection)
{
	const struct timeline *timeline = process->timeline;

	if (!timeline)
		return !process->head.uses_mpi;

	const struct timeline_facts *facts = &timeline->facts;
	bool has_start =
		!facts->lacks_start || (selection->has_window &&
					timeline->shift_ns + facts->first_ns <= selection->from_ns);
	bool has_end =
		!(facts->reached_limit || facts->cut) ||
		(selection->has_window && timeline->shift_ns + facts->last_ns >= selection->to_ns);

	return has_start && has_end && !facts->dropped && !timeline->unmatched;
}

/* Figures that come from events are too small where events are missing. */
static int require_whole_timelines(const struct run *run, struct error *err)
{
	const struct selection *selection = &run->selection;
	struct process_set job = run_job(run);

	if (!selection_needs_job(selection))
		return 0;
	vec_each(process, &job)
		if ((selection->needs_timeline ||
		     ranges_contain(&selection->ranks, process_rank(*process))) &&
		    !timeline_covers(*process, selection))
			return error_set(err,
					 "%s: the timeline of rank %lld is cut or lacks events",
					 run->name, (long long)process_rank(*process));
	return 0;
}

int side_require_whole(const struct side *side, struct error *err)
{
	vec_each(slot, &side->trials) {
		const struct run *trial = *slot;

		vec_each(rank, &trial->ranks) {
			if (flaw_of(rank))
				return error_set(err, "%s: rank %lld %s", trial->name,
						 (long long)rank->number, flaw_of(rank));
			if (!trial->selection.ranks.count &&
			    rank->lead->head.ranks > (int64_t)trial->rank_count)
				return error_set(err, "%s: it has only %zu of its %lld ranks",
						 trial->name, trial->rank_count,
						 (long long)rank->lead->head.ranks);
		}
	}
	vec_each(run, &side->runs)
		if (require_whole_timelines(*run, err) < 0)
			return -1;
	return 0;
}
