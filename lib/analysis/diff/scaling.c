/* --scaling: each run against what the smallest would give if it scaled ideally. */
#include <math.h>

#include "analysis/diff/comparison.h"
#include "analysis/split.h"
#include "model/timeline.h"

enum { NAME, IDEAL, MEASURED, DELTA, DELTA_SHARE, VERDICT };

static const struct column columns[] = {
	{"name", COLUMN_KEY},
	{"a_s"},
	{"b_s"},
	{"delta_s", COLUMN_MAIN},
	{"delta_pct"},
	{"verdict", COLUMN_ESSENTIAL},
	{"kind"},
	{"workers", COLUMN_GROUP},
	{"speedup", COLUMN_EXTRA},
	{"efficiency_pct", COLUMN_EXTRA},
	{"where", COLUMN_ESSENTIAL},
	{0},
};

struct scaling {
	const struct side *base, *side;
	double ideal; /* the factor on the base's wall time */
	const struct view_options *options;
	size_t top;
	struct table *table;
	struct pair pair; /* of the first two */
};

static size_t workers_of(const struct side *side)
{
	return run_workers(side->runs.at[0]);
}

static void add_wall_time(const struct scaling *scaling)
{
	struct estimate wall = sides_wall_change(scaling->base, scaling->side, scaling->ideal);
	size_t workers = workers_of(scaling->side);
	double efficiency = wall.a / wall.b;
	double speedup = efficiency * (double)workers / (double)workers_of(scaling->base);

	table_heading(scaling->table,
		      "%6zu worker%s %10.4g s   speed-up %6.2f   efficiency %5.1f%%   %s", workers,
		      workers == 1 ? " " : "s", wall.b, speedup, 100 * efficiency,
		      scaling->side->runs.at[0]->name);
	table_add(scaling->table, cell_symbol(side_time_words(scaling->side)),
		  cell_ns(llround(wall.a * 1e9)), cell_ns(llround(wall.b * 1e9)),
		  cell_ns(llround((wall.b - wall.a) * 1e9)), cell_share(wall.b - wall.a, wall.a),
		  cell_text(verdict_words[estimate_verdict(&wall, 1)]), cell_text("run"),
		  cell_id(workers), cell_number(speedup), cell_percent(100 * efficiency));
}

static struct cell site_of(const struct table *rows, const struct cell *row, struct arena *arena)
{
	int caller = table_column(rows, "caller"), file = table_column(rows, "file"),
	    line = table_column(rows, "line");

	if (caller < 0 || file < 0 || line < 0 || !cell_is_text(row[caller]))
		return cell_empty();
	if (!row[line].integer || !cell_is_text(row[file]))
		return cell_symbol(arena_string(arena, row[caller].text));
	return cell_text(arena_format(arena, "%s:%lld", basename(row[file].text),
				      (long long)row[line].integer));
}

/* Adds the wall time that no function accounts for. */
static void add_rest(const struct scaling *scaling, struct table *rows)
{
	struct estimate rest = sides_wall_change(scaling->base, scaling->side, scaling->ideal);
	int64_t ideal_ns = llround(rest.a * 1e9), measured_ns = llround(rest.b * 1e9);

	for (size_t i = 0; i < table_rows(rows); i++) {
		if (table_row(rows, i)[IDEAL].type != CELL_NS)
			return;
		add_ns(&ideal_ns, -table_row(rows, i)[IDEAL].integer);
		add_ns(&measured_ns, -table_row(rows, i)[MEASURED].integer);
	}
	ideal_ns = MAX(ideal_ns, 0);
	measured_ns = MAX(measured_ns, 0);
	rest.base = (double)ideal_ns / 1e9;
	rest.change = (double)(measured_ns - ideal_ns) / 1e9;
	if (fabs(rest.change) > rest.b / 100)
		table_add(rows, cell_symbol("[not running]"), cell_ns(ideal_ns),
			  cell_ns(measured_ns), cell_ns(measured_ns - ideal_ns),
			  cell_share(rest.change, rest.base),
			  cell_text(verdict_words[estimate_verdict(&rest, 1)]));
}

/* The sums are divided among those who share them, so that a row's loss is wall time. */
static int add_losses(const struct scaling *scaling, const char *view, const char *kind,
		      size_t base_sharers, size_t sharers, struct error *err)
{
	struct comparison comparison = {
		&scaling->pair, {scaling->ideal / (double)base_sharers, 1 / (double)sharers}};
	struct table *table = scaling->table, rows;

	if (comparison_build(&comparison, view_find(view), scaling->options, err) < 0) {
		comparison_release(&comparison);
		return -1;
	}
	comparison_table(&comparison, &rows);
	if (!strcmp(view, "flat") && !scaling->options->filter && !scaling->options->exclude)
		add_rest(scaling, &rows);
	table_sort(&rows, DELTA, false);
	table_keep_top(&rows, scaling->top);
	for (size_t i = 0; i < table_rows(&rows); i++) {
		const struct cell *row = table_row(&rows, i);

		if (!row[DELTA].integer)
			continue;
		table_add(table, cell_symbol(arena_string(&table->arena, row[NAME].text)),
			  row[IDEAL], row[MEASURED], row[DELTA], row[DELTA_SHARE], row[VERDICT],
			  cell_text(kind), cell_id(workers_of(scaling->side)), cell_empty(),
			  cell_empty(), site_of(&rows, row, &table->arena));
	}
	table_release(&rows);
	comparison_release(&comparison);
	return 0;
}

/* How many threads the functions' times are summed over. */
static size_t followed_threads(const struct run *run)
{
	size_t chosen = 0;

	if (!run->selection.threads.count)
		return run_workers(run);
	vec_each(rank, &run->ranks)
		for (uint32_t id = 0; id < rank->lead->threads.count; id++)
			chosen += run_has_thread(run, id);
	return MAX(chosen / run->repeats, 1);
}

bool scaling_follows_main_threads(const struct side *sides, size_t count)
{
	bool has_teams = false;

	for (size_t i = 0; i < count; i++) {
		const struct run *run = sides[i].runs.at[0];

		has_teams |= run_workers(run) > run->rank_count;
		vec_each(rank, &run->ranks) {
			const struct process *lead = rank->lead;

			if (!lead->threads.count || !lead->threads.at[0].cpu_ns ||
			    run->selection.threads.count)
				return false;
			vec_each(thread, &lead->threads)
				if (thread->cpu_ns / 4 > lead->threads.at[0].cpu_ns)
					return false;
		}
	}
	return has_teams;
}

static int add_run(const struct scaling *scaling, struct error *err)
{
	const struct run *base = scaling->base->runs.at[0], *run = scaling->side->runs.at[0];

	add_wall_time(scaling);
	if (scaling->side == scaling->base || !base->catalog->nodes.count ||
	    !run->catalog->nodes.count)
		return 0;
	if (add_losses(scaling, "flat", "function", followed_threads(base), followed_threads(run),
		       err) < 0)
		return -1;
	return run_measured_mpi(run) ? add_losses(scaling, "sites", "site", base->rank_count,
						  run->rank_count, err)
				     : 0;
}

static int by_size(const void *a, const void *b)
{
	return COMPARE(workers_of(a), workers_of(b));
}

static double ideal_time(const struct side *base, const struct side *side, bool weak)
{
	return weak ? 1 : (double)workers_of(base) / (double)workers_of(side);
}

void scaling_ends(const struct side *sides, size_t count, bool weak, struct pair *ends)
{
	const struct side *least = sides, *most = sides;

	for (const struct side *side = sides; side < sides + count; side++) {
		least = by_size(side, least) < 0 ? side : least;
		most = by_size(side, most) >= 0 ? side : most;
	}
	pair_init(ends, least, most);
	ends->ideal = ideal_time(least, most, weak) * (double)followed_threads(most->runs.at[0]) /
		      (double)followed_threads(least->runs.at[0]);
}

int scaling_table(const struct side *given, size_t count, bool weak,
		  const struct view_options *options, size_t top, struct table *table,
		  struct error *err)
{
	struct side *sides = xcalloc(count, sizeof(*sides));
	int status = 0;

	table_init(table, columns);
	qsort(memcpy(sides, given, count * sizeof(*sides)), count, sizeof(*sides), by_size);
	if (workers_of(&sides[0]) == workers_of(&sides[count - 1]))
		status = error_set(err,
				   "--scaling needs runs of different sizes, and the number of "
				   "busy threads is %zu in all of these",
				   workers_of(&sides[0]));
	table_heading(table,
		      "%s scaling: a is ideal, b is measured, and delta is the wall time lost",
		      weak ? "weak" : "strong");
	for (size_t i = 0; status == 0 && i < count; i++) {
		double ideal = ideal_time(&sides[0], &sides[i], weak);
		struct scaling scaling = {sides, &sides[i], ideal, options, top, table};

		status = side_require_whole(&sides[i], err)
				 ?: side_require_wall_time(&sides[i], err);
		pair_init(&scaling.pair, sides, &sides[i]);
		status = status ?: add_run(&scaling, err);
		pair_release(&scaling.pair);
	}
	free(sides);
	return status;
}
