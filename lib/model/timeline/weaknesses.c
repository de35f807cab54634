/* weaknesses.c: what a run's timelines lack, in words. */
#include "model/timeline/stream.h"

/* Below this, a correction is the ordinary disagreement of synchronised clocks. */
enum { NOTABLE_SKEW_NS = 1000 * 1000 };

bool run_has_timeline(const struct run *run)
{
	vec_each(process, &run->processes)
		if ((*process)->timeline)
			return true;
	return false;
}

int timeline_missing(const char *name, const char *tool, struct error *err)
{
	if (!strcmp(tool, "record"))
		return error_set(err,
				 "%s has no timeline of the chosen ranks: it was recorded with "
				 "--ranks, or their .trace files are not beside the .prof files",
				 name);
	return error_set(err, "%s has no timeline; 'hpcprof record COMMAND' makes one", name);
}

int run_require_timeline(const struct run *run, struct error *err)
{
	if (run_has_timeline(run))
		return 0;
	if (run->is_summary)
		return error_set(err, "%s is a summary, which keeps no timeline", run->name);
	return timeline_missing(run->name, run_info(run, "tool"), err);
}

enum weakness { ABSENT, LIMITED, LATE, CUT, DROPPED, UNMATCHED, SKEWED, UNRELATED, WEAKNESSES };

struct sufferers {
	struct ranges ranks;
	double worst;
};

static void suffer(struct sufferers *sufferers, const struct process *process, double amount)
{
	int64_t rank = MAX(process->head.rank, 0);

	/* The ranks of a second world start again from 0. */
	if (!sufferers->ranks.count || rank > sufferers->ranks.at[sufferers->ranks.count - 1].last)
		ranges_append(&sufferers->ranks, rank);
	sufferers->worst = MAX(sufferers->worst, amount);
}

static void examine(const struct process *process, struct sufferers *of)
{
	const struct timeline *timeline = process->timeline;
	const struct timeline_facts *facts = &timeline->facts;
	double last_s = (double)(timeline->shift_ns + facts->last_ns) / 1e9;

	if (facts->reached_limit)
		suffer(&of[LIMITED], process, last_s);
	if (facts->lacks_start)
		suffer(&of[LATE], process, (double)(timeline->shift_ns + facts->first_ns) / 1e9);
	if (facts->cut)
		suffer(&of[CUT], process, last_s);
	if (facts->dropped)
		suffer(&of[DROPPED], process, of[DROPPED].worst + (double)facts->dropped);
	if (timeline->unmatched)
		suffer(&of[UNMATCHED], process, 0);
	if (llabs(timeline->correction_ns) > NOTABLE_SKEW_NS)
		suffer(&of[SKEWED], process, (double)llabs(timeline->correction_ns) / 1e9);
	if (timeline->unrelated)
		suffer(&of[UNRELATED], process, 0);
}

static void describe(enum weakness weakness, double worst, struct strbuf *out)
{
	switch (weakness) {
	case ABSENT:
		return strbuf_add(
			out,
			"no timeline was recorded, so its events, and waits for it, are left out");
	case LIMITED:
		return strbuf_format(out,
				     "the timeline ends at %.3f s; "
				     "see --limit and --keep-last of 'hpcprof record'",
				     worst);
	case LATE:
		return strbuf_format(out, "the timeline begins at %.3f s (--keep-last)", worst);
	case CUT:
		return strbuf_format(out,
				     "the timeline is cut short at %.3f s: the job was killed "
				     "or still runs, or the file is incomplete",
				     worst);
	case DROPPED:
		return strbuf_format(out, "%.0f events were dropped, as the collector fell behind",
				     worst);
	case UNMATCHED:
		return strbuf_add(out,
				  "some messages could not be matched, so waits may be missing");
	case SKEWED:
		return strbuf_format(out,
				     "the host's clock was off by up to %.3f s, "
				     "which has been corrected",
				     worst);
	default:
		return strbuf_add(out, "no message ties the host's clock to the others', "
				       "so any skew is uncorrected");
	}
}

void timelines_weaknesses(struct process *const *processes, size_t count,
			  void (*note)(void *context, const char *sentence), void *context)
{
	struct sufferers of[WEAKNESSES] = {0};
	struct strbuf text = {0};
	int64_t clock_error_ns = 0;

	for (size_t i = 0; i < count; i++) {
		if (processes[i]->timeline) {
			examine(processes[i], of);
			clock_error_ns =
				MAX(clock_error_ns, processes[i]->timeline->clock_error_ns);
		} else if (processes[i]->head.uses_mpi) {
			suffer(&of[ABSENT], processes[i], 0);
		}
	}
	for (enum weakness weakness = 0; weakness < WEAKNESSES; weakness++) {
		struct ranges *ranks = &of[weakness].ranks;

		if (!ranks->count)
			continue;
		text.length = 0;
		strbuf_add(&text, ranks->count == 1 && ranks->at->first == ranks->at->last
					  ? "rank "
					  : "ranks ");
		ranges_print(ranks, 6, &text);
		strbuf_add(&text, ": ");
		describe(weakness, of[weakness].worst, &text);
		note(context, strbuf_text(&text));
		vec_release(ranks);
	}
	if (clock_error_ns) {
		text.length = 0;
		strbuf_format(&text,
			      "the hosts' clocks did not run steadily: times on different hosts "
			      "may be off by %.6f s",
			      (double)clock_error_ns / 1e9);
		note(context, strbuf_text(&text));
	}
	strbuf_release(&text);
}

void timeline_weaknesses(const struct run *run, void (*note)(void *context, const char *sentence),
			 void *context)
{
	struct process_set job = run_job(run);

	/* A window has made them the run's warnings already. */
	if (!run->selection.has_window)
		timelines_weaknesses(job.at, job.count, note, context);
}
