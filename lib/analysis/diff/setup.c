#include "analysis/diff/setup.h"

static bool is_rebuild(const struct side *earlier, const struct strtab_entry *build,
		       size_t name_length)
{
	bool has_name = false, has_build = false;

	vec_each(run, &earlier->runs) {
		const struct catalog *catalog = (*run)->catalog;

		has_name |= strtab_find(&catalog->binary_names, build->text, name_length) != NONE;
		has_build |= strtab_find(&catalog->builds, build->text, build->length) != NONE;
	}
	return has_name && !has_build;
}

void pair_init(struct pair *pair, const struct side *a, const struct side *b)
{
	*pair = (struct pair){{a, b}};
	vec_each(run, &b->runs) {
		vec_each(build, &(*run)->catalog->builds.strings) {
			size_t name_length = strcspn(build->text, "/");

			if (is_rebuild(a, build, name_length))
				strtab_intern(&pair->rebuilt, build->text, name_length);
		}
	}
}

void pair_release(struct pair *pair)
{
	strtab_release(&pair->rebuilt);
}

bool pair_knows_builds(const struct pair *pair)
{
	return pair->sides[0]->runs.at[0]->catalog->builds.strings.count &&
	       pair->sides[1]->runs.at[0]->catalog->builds.strings.count;
}

/* An MPI's helpers take a few milliseconds to start, which is a real share of a short run. */
static bool is_busy(int64_t cpu_ns, int64_t busiest_ns)
{
	enum { IDLE_RATIO = 50, SHORT_RUN_IDLE_RATIO = 5, START_NS = 10000000 };

	return cpu_ns > busiest_ns / (cpu_ns < START_NS ? SHORT_RUN_IDLE_RATIO : IDLE_RATIO);
}

static size_t rank_workers(const struct run *run, const struct rank *rank)
{
	int64_t busiest = 0;
	size_t busy = 0;

	vec_each(thread, &rank->lead->threads)
		busiest = MAX(busiest, thread->cpu_ns);
	vec_each(thread, &rank->lead->threads)
		busy += is_busy(thread->cpu_ns, busiest);
	/* Other tools' files list threads, but not their CPU time. */
	if (!busiest && !run->selection.has_window)
		busy = rank->lead->threads.count;
	/* stat and summaries know no threads. */
	if (!rank->lead->threads.count)
		busy = MIN(strtoul(process_info(rank->lead, "OMP_NUM_THREADS"), NULL, 10),
			   UINT16_MAX);
	return MAX(busy, 1);
}

size_t run_workers(const struct run *run)
{
	size_t workers = 0;

	vec_each(rank, &run->ranks)
		workers += rank_workers(run, rank);
	return (workers + run->repeats / 2) / run->repeats;
}

static bool note_text(struct table *table, const char *what, const char *a, const char *b)
{
	if (!strcmp(a, b))
		return false;
	table_heading(table, "%s differ%s: %s -> %s", what, strcmp(what, "options") != 0 ? "s" : "",
		      *a ? a : "(none)", *b ? b : "(none)");
	return true;
}

static bool note_count(struct table *table, const char *what, size_t a, size_t b)
{
	if (a != b)
		table_heading(table, "%s differ: %zu -> %zu", what, a, b);
	return a != b;
}

static void name_side(const char *letter, const struct side *side, struct table *table)
{
	const struct run *run = side->runs.at[0];
	struct strbuf text = {0};

	strbuf_format(&text, "%s: %s", letter, run->name);
	if (*run_info(run, "label"))
		strbuf_format(&text, " (%s)", run_info(run, "label"));
	if (side->runs.count > 1)
		strbuf_format(&text, " and %zu more", side->runs.count - 1);
	if (side->trials.count > 1)
		strbuf_format(&text, ", %zu repeats", side->trials.count);
	table_heading(table, "%s", strbuf_text(&text));
	strbuf_release(&text);
}

static void describe_differences(const struct pair *pair, struct table *table)
{
	static const char *const infos[] = {"command", "tool", "options", "cpu", "OMP_NUM_THREADS"};
	const struct run *first = pair->sides[0]->runs.at[0], *second = pair->sides[1]->runs.at[0];
	bool differs = note_count(table, "ranks", first->rank_count, second->rank_count);

	if (first->ranks.at->lead->threads.count && second->ranks.at->lead->threads.count)
		differs |= note_count(table, "busy threads per rank",
				      rank_workers(first, first->ranks.at),
				      rank_workers(second, second->ranks.at));
	for (size_t i = 0; i < COUNT_OF(infos); i++)
		differs |= note_text(table, infos[i], run_info(first, infos[i]),
				     run_info(second, infos[i]));
	differs |= note_text(table, "host", first->ranks.at->lead->head.host,
			     second->ranks.at->lead->head.host);
	vec_each(name, &pair->rebuilt.strings)
		table_heading(table, "binary differs: %s was rebuilt", name->text);
	if (!differs && !pair->rebuilt.strings.count)
		table_heading(table, "the set-up is the same%s",
			      pair_knows_builds(pair) ? "" : ", as far as it is recorded");
}

bool side_is_baseline(const struct side *side)
{
	return !strcmp(run_info(side->runs.at[0], "tool"), "stat");
}

static void describe_wall_time(const struct side *a, const struct side *b, struct table *table)
{
	struct estimate wall = sides_wall_change(a, b, 1);

	if (!(wall.a > 0 && wall.b > 0))
		return;
	table_heading(table, "%s: %.4g s -> %.4g s, %+.1f%% +- %.1f%%: %s", side_time_words(a),
		      wall.a, wall.b, 100 * (wall.b - wall.a) / wall.a,
		      100 * estimate_margin(&wall) / wall.base,
		      verdict_words[estimate_verdict(&wall, 1)]);
	if (side_is_baseline(a) != side_is_baseline(b))
		table_heading(
			table, "dilation by measuring: %+.1f%% of the wall time under stat",
			100 * (side_is_baseline(a) ? wall.b / wall.a - 1 : wall.a / wall.b - 1));
}

void pair_describe(const struct pair *pair, struct table *table)
{
	name_side("A", pair->sides[0], table);
	name_side("B", pair->sides[1], table);
	describe_differences(pair, table);
	describe_wall_time(pair->sides[0], pair->sides[1], table);
}
