#include "analysis/suggest.h"

#include "analysis/calltree.h"
#include "base/escape.h"

/* Calls in one process, and the mean time below which so many are not worth their hooks. */
static const struct {
	double calls, mean_ns;
} too_small[] = {{100000, 10000}, {10000, 1000}};

struct candidate {
	const struct function *function;
	struct function_cost cost;
};

static bool is_too_small(const struct function *function, const struct function_cost *cost,
			 double processes)
{
	for (size_t i = 0; i < COUNT_OF(too_small); i++)
		if ((double)cost->count > too_small[i].calls * processes &&
		    (double)cost->total < too_small[i].mean_ns * (double)cost->count)
			return true;
	return function->flags & FRAME_THROTTLED;
}

static int most_calls_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return a->cost.count != b->cost.count ? COMPARE(b->cost.count, a->cost.count)
					      : strcmp(a->function->name, b->function->name);
}

/* The symbol is exact where the name is not: a pattern's # and ? cannot be escaped. */
static void add_candidate(struct strbuf *out, const struct candidate *candidate, size_t repeats)
{
	const struct function *function = candidate->function;
	const char *pattern = *function->symbol ? function->symbol : function->name;
	bool can_be_written = !strpbrk(pattern, "#?\"\n\r\t\033") && !strstr(pattern, "+0x");

	strbuf_add(out, "# ");
	escape_terminal(out, function->name);
	strbuf_format(out, ": %llu calls", (unsigned long long)(candidate->cost.count / repeats));
	if (function->flags & FRAME_THROTTLED)
		strbuf_add(out, ", throttled");
	else
		strbuf_format(
			out, " of %lld ns",
			(long long)((double)candidate->cost.total / (double)candidate->cost.count));
	strbuf_add(out, can_be_written ? "\n" : "; it has no symbol to be listed by\n");
	if (can_be_written) {
		escape_terminal(out, pattern);
		strbuf_char(out, '\n');
	}
}

int suggest_select(const struct run *run, struct strbuf *out, struct error *err)
{
	VEC(struct candidate) candidates = {0};
	struct calltree tree;
	double all_calls = 0, removed_calls = 0;

	calltree_build(&tree, run, SOURCE_CALLS, CODE_KINDS);

	struct function_cost *costs = calltree_by_function(&tree, run);

	for (size_t id = 0; id < run->catalog->functions.count; id++) {
		const struct function *function = &run->catalog->functions.at[id];

		if (function->kind != FRAME_CODE || !costs[id].count)
			continue;
		all_calls += (double)costs[id].count;
		if (!is_too_small(function, &costs[id], (double)run->ranks.count))
			continue;
		removed_calls += (double)costs[id].count;
		*vec_add(&candidates) = (struct candidate){function, costs[id]};
	}
	free(costs);
	calltree_release(&tree);
	if (!all_calls)
		return error_set(err, "%s has no instrumented calls; build with 'hpcprof cc'",
				 run->name);
	vec_sort(&candidates, most_calls_first);
	strbuf_format(
		out,
		"# Functions too small to be worth measuring: %zu, with %.1f%% of the calls.\n"
		"# Rebuild with 'hpcprof cc --select FILE', or use 'hpcprof run --select FILE'.\n"
		"BEGIN_EXCLUDE_LIST\n",
		candidates.count, 100 * removed_calls / all_calls);
	vec_each(candidate, &candidates)
		add_candidate(out, candidate, run->repeats);
	strbuf_add(out, "END_EXCLUDE_LIST\n");
	vec_release(&candidates);
	return 0;
}
