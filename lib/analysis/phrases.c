#include "analysis/phrases.h"

#include "base/ranges.h"

enum { RANGES_IN_PHRASE = 4 };

void rank_set_add(struct rank_set *set, int64_t rank)
{
	if (idmap_intern(&set->seen, rank, set->ranks.count) == set->ranks.count)
		*vec_add(&set->ranks) = rank;
}

void rank_set_release(struct rank_set *set)
{
	vec_release(&set->ranks);
	idmap_release(&set->seen);
}

static int rising(const void *a, const void *b)
{
	return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

const char *rank_set_text(struct rank_set *set, size_t most, struct arena *arena)
{
	struct ranges ranges = {0};
	struct strbuf text = {0};

	vec_sort(&set->ranks, rising);
	vec_each(rank, &set->ranks)
		ranges_append(&ranges, *rank);
	ranges_print(&ranges, most, &text);

	const char *copy = arena_string(arena, strbuf_text(&text));

	strbuf_release(&text);
	vec_release(&ranges);
	return copy;
}

const char *rank_set_phrase(struct rank_set *set, struct arena *arena)
{
	const char *list = rank_set_text(set, RANGES_IN_PHRASE, arena);

	if (has_suffix(list, "..."))
		return arena_format(arena, "%zu ranks (%s)", set->ranks.count, list);
	return arena_format(arena, "rank%s %s", plural(set->ranks.count), list);
}

const char *place_phrase(const struct catalog *catalog, uint32_t place, struct arena *arena)
{
	if (place == NONE)
		return "";

	const struct place *at = &catalog->places.at[place];
	const char *function = *at->caller ? at->caller : catalog->functions.at[at->function].name;

	if (!at->line)
		return function;
	return arena_format(arena, "%s (%s:%u)", function, basename(at->file), at->line);
}

const char *time_phrase(double ns, struct arena *arena)
{
	static const struct {
		double from_s, unit_s;
		const char *name;
	} units[] = {
		{2 * 86400, 86400, "days"}, {2 * 3600, 3600, "h"}, {120, 60, "min"}, {10, 1, "s"}};
	double seconds = ns / 1e9;

	for (size_t i = 0; i < COUNT_OF(units); i++)
		if (seconds >= units[i].from_s)
			return arena_format(arena, "%.0f %s", seconds / units[i].unit_s,
					    units[i].name);
	if (ns > 0 && ns < 95e3)
		return arena_format(arena, ns < 950 ? "%.0f ns" : "%.2g us",
				    ns < 950 ? ns : ns / 1e3);
	if (seconds < 0.1)
		return arena_format(arena, seconds < 0.01 ? "%.2g ms" : "%.0f ms",
				    MAX(ns, 0) / 1e6);
	return arena_format(arena, "%.2g s", seconds);
}
