/* Advice: the job hangs, or hung until it was killed. */
#include "analysis/advice.h"
#include "analysis/mpi/stall.h"

static bool has_other_finding(const struct stalled_rank *rank)
{
	bool quit_early = rank->has_left && !reached_finalize(rank->process) &&
			  rank->process->head.state != STATE_KILLED;

	return rank->is_explained || crash_signal(rank->process) || quit_early;
}

static void report(const struct stall *stall, struct advice *advice)
{
	const struct stalled_rank *first = NULL;
	size_t suspects = 0;

	vec_each(rank, &stall->ranks) {
		if (has_other_finding(rank))
			return;
		if (rank->verdict == VERDICT_SUSPECT && !suspects++)
			first = rank;
	}
	if (first && stall->sentences.count)
		advice_add(advice,
			   &(struct finding){"hang", true,
					     suspects == 1 ? process_rank(first->process) : -1, -1,
					     stall_where(stall, first)},
			   "%s `--view hang` shows every rank.", stall->sentences.at[0]);
}

static void check(const struct run *run, struct advice *advice)
{
	struct worlds worlds;

	if (job_state(run) == STATE_FINISHED || job_is_partial(run))
		return;
	worlds_init(&worlds, run);
	vec_each(world, &worlds) {
		struct stall stall;

		stall_init(&stall, world, advice_arena(advice));
		stall_find_suspects(&stall);
		report(&stall, advice);
		stall_release(&stall);
	}
	worlds_release(&worlds);
}

REGISTER(advice_check, mpi_hang) = {check};
