/*
 * Finds the best chain of pairs in order. A pair gains more the hotter both of its lines are, and
 * the chain pays each time that the shift changes, as one edit moves all that follows alike.
 */
#include "analysis/diff/align.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"

enum { MOST_PAIRS = 1 << 20 };
static const double pair_gain = 0.5, heat_gain = 4, new_shift_cost = 0.7, first_shift_cost = 0.2;

struct step {
	double score;
	uint32_t previous; /* the pair before it in its chain */
	uint32_t best; /* the best pair at or before it in both lists */
};

static double total_weight(const struct weighed_line *lines, size_t count)
{
	double total = 0;

	for (size_t i = 0; i < count; i++)
		total += fabs(lines[i].weight);
	return total > 0 ? total : 1;
}

static uint32_t better(const struct step *steps, uint32_t a, uint32_t b)
{
	return b == NONE || (a != NONE && steps[a].score >= steps[b].score) ? a : b;
}

static void follow(struct step *step, const struct step *steps, uint32_t previous, double cost)
{
	if (previous != NONE && steps[previous].score - cost > step->score) {
		step->score = steps[previous].score - cost;
		step->previous = previous;
	}
}

void pair_equal_lines(const struct weighed_line *a, size_t a_count, const struct weighed_line *b,
		      size_t b_count, uint32_t *partner)
{
	memset(partner, 0xff, a_count * sizeof(*partner));
	for (size_t i = 0, j = 0; i < a_count; i++) {
		while (j < b_count && b[j].line < a[i].line)
			j++;
		if (j < b_count && b[j].line == a[i].line)
			partner[i] = (uint32_t)j;
	}
}

void align_lines(const struct weighed_line *a, size_t a_count, const struct weighed_line *b,
		 size_t b_count, uint32_t *partner)
{
	if (!a_count || !b_count || a_count * b_count > MOST_PAIRS) {
		pair_equal_lines(a, a_count, b, b_count, partner);
		return;
	}
	struct step *steps = xcalloc(a_count * b_count, sizeof(*steps));
	double a_total = total_weight(a, a_count), b_total = total_weight(b, b_count);
	uint32_t *latest_of_shift = xcalloc(a_count * b_count, sizeof(*latest_of_shift)), at = 0;
	struct idmap shifts = {0};

	for (size_t i = 0; i < a_count; i++) {
		for (size_t j = 0; j < b_count; j++, at++) {
			int64_t shift = b[j].line - a[i].line;
			uint32_t first = idmap_intern(&shifts, (uint64_t)shift, at);
			struct step step = {shift ? -first_shift_cost : 0, NONE};

			follow(&step, steps, first == at ? NONE : latest_of_shift[first], 0);
			follow(&step, steps, i && j ? steps[at - b_count - 1].best : NONE,
			       new_shift_cost);
			step.score +=
				pair_gain + heat_gain * sqrt(fabs(MIN(a[i].weight / a_total,
								      b[j].weight / b_total)));
			steps[at] = step;
			steps[at].best = better(steps,
						better(steps, i ? steps[at - b_count].best : NONE,
						       j ? steps[at - 1].best : NONE),
						at);
			latest_of_shift[first] = at;
		}
	}
	memset(partner, 0xff, a_count * sizeof(*partner));
	for (at = steps[at - 1].best; at != NONE; at = steps[at].previous)
		partner[at / b_count] = (uint32_t)(at % b_count);
	idmap_release(&shifts);
	free(latest_of_shift);
	free(steps);
}
