/* side.h: one side of a comparison: some runs, each repeat of which is a trial. */
#pragma once

#include "analysis/diff/estimate.h"
#include "model/run.h"

struct side {
	VEC(struct run *) runs;
	VEC(struct run *) trials; /* a run itself, or parts of it */
};

/* Takes the run, which must have been loaded with splits_repeats. */
void side_add(struct side *side, struct run *run);
/* Fails if the run added last is a copy of an earlier one, or of another size. */
int side_require_repeats(const struct side *side, struct error *err);
void side_release(struct side *side);

/* Whether the trials took turns, as those of `stat --vs` do. */
bool sides_are_paired(const struct side *a, const struct side *b);
/* The change in wall time, in seconds, with A's times multiplied by `scale`. */
struct estimate sides_wall_change(const struct side *a, const struct side *b, double scale);

/* Fails, naming the run, if one failed, was killed, still runs, is cut or lacks ranks. */
int side_require_whole(const struct side *side, struct error *err);
/* What sides_wall_change() compares: with --region it is the time in that region. */
const char *side_time_words(const struct side *side);
/* Fails unless that time is known, and can differ between runs. */
int side_require_wall_time(const struct side *side, struct error *err);
