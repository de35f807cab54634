/* setup.h: what differs between two sides before any time is compared. */
#pragma once

#include "analysis/diff/side.h"
#include "analysis/table.h"

/* Two sides that are compared, A and B. */
struct pair {
	const struct side *sides[2];
	struct strtab
		rebuilt; /* the base name of each binary that both have, in different builds */
	double ideal; /* of scaling_ends(): B's costs over A's if it scaled ideally; else 0 */
};

/* The sides are borrowed. */
void pair_init(struct pair *pair, const struct side *a, const struct side *b);
void pair_release(struct pair *pair);
/* Whether their first runs say which builds they ran. */
bool pair_knows_builds(const struct pair *pair);
/* Adds headings that name the sides, say what differs in their set-up, and compare wall times. */
void pair_describe(const struct pair *pair, struct table *table);

/* Whether `stat` made it. */
bool side_is_baseline(const struct side *side);

/* The threads that did some of the work, over all ranks: an MPI's idle helpers do not count. */
size_t run_workers(const struct run *run);
