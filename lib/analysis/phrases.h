/* phrases.h: ranks, places and times as they stand in a sentence. Results live in the arena. */
#pragma once

#include "model/catalog.h"

/* Ranks in any order, each kept once. All zeros is an empty set. */
struct rank_set {
	VEC(int64_t) ranks;
	struct idmap seen;
};

void rank_set_add(struct rank_set *set, int64_t rank);
void rank_set_release(struct rank_set *set);
/* "0-3,7", with "..." in place of the ranges after the first `most`. */
const char *rank_set_text(struct rank_set *set, size_t most, struct arena *arena);
/* "rank 2", "ranks 0-3,7", or for a scattered set "40 ranks (0,2,4,6,...)". */
const char *rank_set_phrase(struct rank_set *set, struct arena *arena);

/* "FUNCTION (FILE:LINE)"; for an MPI call or a construct, the function is its caller. */
const char *place_phrase(const struct catalog *catalog, uint32_t place, struct arena *arena);
/* "40 us", "3 ms", "0.25 s", "12 s", "3 min", "5 h" or "2 days". */
const char *time_phrase(double ns, struct arena *arena);

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
