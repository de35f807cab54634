/* What differs between two sides before any time is compared. */
#include "analysis/diff/setup.h"

static void gather_builds(const struct side *side, struct strtab *names, struct strtab *builds)
{
	struct strbuf key = {0};

	vec_each(run, &side->runs) {
		vec_each(process, &(*run)->processes) {
			vec_each(module, &(*process)->modules) {
				key.length = 0;
				strbuf_add(&key, strtab_string(names, basename(module->path)));
				strbuf_char(&key, '/');
				strbuf_add(&key, module->build_id);
				strtab_string(builds, strbuf_text(&key));
			}
		}
	}
	strbuf_release(&key);
}

void sides_find_rebuilt(const struct side *a, const struct side *b, struct strtab *rebuilt)
{
	struct strtab names[2] = {0}, builds[2] = {0};

	gather_builds(a, &names[0], &builds[0]);
	gather_builds(b, &names[1], &builds[1]);
	vec_each(build, &builds[1].strings) {
		size_t length = strcspn(build->text, "/");

		if (strtab_find(&names[0], build->text, length) != NONE &&
		    strtab_find(&builds[0], build->text, build->length) == NONE)
			strtab_intern(rebuilt, build->text, length);
	}
	for (size_t i = 0; i < 2; i++) {
		strtab_release(&names[i]);
		strtab_release(&builds[i]);
	}
}

size_t run_workers(const struct run *run)
{
	enum { IDLE_RATIO = 50 };
	size_t workers = 0;

	vec_each(rank, &run->ranks) {
		int64_t busiest = 0;
		size_t busy = 0;

		vec_each(thread, &rank->lead->threads)
			busiest = MAX(busiest, thread->cpu_ns);
		vec_each(thread, &rank->lead->threads)
			busy += thread->cpu_ns > busiest / IDLE_RATIO;
		/* Other tools' files list threads, but not their CPU time. */
		if (!busiest && !run->selection.has_window)
			busy = rank->lead->threads.count;
		/* stat and summaries know no threads. */
		if (!rank->lead->threads.count)
			busy = MIN(strtoul(process_info(rank->lead, "OMP_NUM_THREADS"), NULL, 10),
				   UINT16_MAX);
		workers += MAX(busy, 1);
	}
	return (workers + run->repeats / 2) / run->repeats;
}

static bool note_text(struct table *table, const char *what, const char *a, const char *b)
{
	if (!strcmp(a, b))
		return false;
	table_heading(table, "%s differs: %s -> %s", what, *a ? a : "(none)", *b ? b : "(none)");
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

static void describe_differences(const struct side *a, const struct side *b, struct table *table)
{
	static const char *const infos[] = {"command", "tool", "options", "cpu", "OMP_NUM_THREADS"};
	const struct run *first = a->runs.at[0], *second = b->runs.at[0];
	struct strtab rebuilt = {0};
	bool differs = note_count(table, "ranks", first->rank_count, second->rank_count);

	if (first->ranks.at->lead->threads.count && second->ranks.at->lead->threads.count)
		differs |= note_count(table, "busy threads per rank",
				      run_workers(first) / first->rank_count,
				      run_workers(second) / second->rank_count);
	for (size_t i = 0; i < COUNT_OF(infos); i++)
		differs |= note_text(table, infos[i], run_info(first, infos[i]),
				     run_info(second, infos[i]));
	differs |= note_text(table, "host", first->ranks.at->lead->head.host,
			     second->ranks.at->lead->head.host);
	sides_find_rebuilt(a, b, &rebuilt);
	vec_each(name, &rebuilt.strings)
		table_heading(table, "binary differs: %s was rebuilt", name->text);
	if (!differs && !rebuilt.strings.count)
		table_heading(table, "the set-up is the same%s",
			      first->ranks.at->lead->modules.count &&
					      second->ranks.at->lead->modules.count
				      ? ""
				      : ", as far as it is recorded");
	strtab_release(&rebuilt);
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

void sides_describe(const struct side *a, const struct side *b, struct table *table)
{
	name_side("A", a, table);
	name_side("B", b, table);
	describe_differences(a, b, table);
	describe_wall_time(a, b, table);
}
