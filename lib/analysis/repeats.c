/* The view `repeats`: how each counter varies from one repeat to the next. */
#include <math.h>

#include "analysis/view.h"
#include "base/clock.h"
#include "base/strbuf.h"

enum { LEAST_REPEATS_FOR_OUTLIERS = 5, MOST_RANGES = 8 };

/* Makes the median absolute deviation equal the standard deviation of a normal distribution. */
#define MAD_TO_DEVIATION 1.4826
#define OUTLIER_DEVIATIONS 3.5
#define OUTLIER_LEAST_SHARE 0.05

static const struct column columns[] = {
	{"name", COLUMN_KEY, "the counter"},
	{"median", COLUMN_MAIN, "its middle value over the repeats"},
	{"spread_pct", 0, "the typical distance from the median, as a share of it"},
	{"min", 0, "its least value"},
	{"max", 0, "its greatest value"},
	{"mean", COLUMN_EXTRA, "its mean, which the other views show"},
	{"outliers", 0, "how many repeats lie far from the median"},
	{"status", COLUMN_ESSENTIAL, "as in the view counters"},
	{0},
};

struct observation {
	double value;
	uint64_t repeat;
};

struct series {
	enum cell_type type;
	const char *status;
	VEC(struct observation) observations;
};

struct gathering {
	struct strtab names, notes;
	VEC(struct series) series; /* by the name's id */
};

static int gather_repeat(const struct run *part, struct gathering *all, struct table *into,
			 struct error *err)
{
	struct table counters;
	int result =
		view_build(view_find("counters"), part, &(struct view_options){0}, &counters, err);
	int status = table_column(&counters, "status");

	for (size_t row = 0; result == 0 && row < table_rows(&counters); row++) {
		const struct cell *cells = table_row(&counters, row);
		uint32_t id = strtab_intern(&all->names, cells[0].text, strlen(cells[0].text));

		vec_resize(&all->series, all->names.strings.count);
		struct series *series = &all->series.at[id];

		if (cells[status].type != CELL_EMPTY)
			series->status = arena_string(&into->arena, cells[status].text);
		if (cells[1].type == CELL_EMPTY)
			continue;
		series->type = cells[1].type;
		*vec_add(&series->observations) = (struct observation){
			cell_value(cells[1]), part->processes.at[0]->head.repeat};
	}
	vec_each(note, &counters.notes)
		strtab_string(&all->notes, *note);
	table_release(&counters);
	return result;
}

static int by_repeat(const void *first, const void *second)
{
	const struct process *a = *(struct process *const *)first,
			     *b = *(struct process *const *)second;
	int order = COMPARE(a->head.repeat, b->head.repeat);

	return order ? order : process_compare(&a->head, &b->head);
}

static int gather(const struct run *run, struct gathering *all, struct table *table,
		  struct error *err)
{
	VEC(struct process *) processes = {0};
	int status = 0;

	vec_each(process, &run->processes)
		*vec_add(&processes) = *process;
	vec_sort(&processes, by_repeat);
	for (size_t first = 0, end = 0; status == 0 && first < processes.count; first = end) {
		while (end < processes.count &&
		       processes.at[end]->head.repeat == processes.at[first]->head.repeat)
			end++;
		struct run *part = run_part(run, processes.at + first, end - first, NONE);

		status = gather_repeat(part, all, table, err);
		run_free(part);
	}
	vec_release(&processes);
	return status;
}

static int by_value(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

/* Sorts the values. */
static double median_of(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), by_value);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static struct cell cell_like(enum cell_type type, double value)
{
	if (type >= CELL_PERCENT)
		return (struct cell){type, .number = value};
	return (struct cell){type, .integer = llround(MIN(
					   type == CELL_NS ? value * NS_PER_SECOND : value, 9e18))};
}

static void note_outliers(struct table *table, const struct ranges *outliers, size_t count)
{
	struct strbuf list = {0};

	ranges_print(outliers, MOST_RANGES, &list);
	table_note(table, "the wall time of %s %s is an outlier%s",
		   count > 1 ? "each of repeats" : "repeat", strbuf_text(&list),
		   outliers->at->first == 1 ? "; --warmup leaves a cold start out" : "");
	strbuf_release(&list);
}

static void add_series(const char *name, const struct series *series, struct table *table)
{
	size_t count = series->observations.count, outlier_count = 0;
	struct cell status = series->status ? cell_text(series->status) : cell_empty(),
		    none = cell_empty();

	if (!count) {
		table_add(table, cell_text(name), none, none, none, none, none, none, status);
		return;
	}
	double *values = xcalloc(count, sizeof(*values)), sum = 0;
	struct ranges outliers = {0};

	for (size_t i = 0; i < count; i++)
		sum += values[i] = series->observations.at[i].value;
	double median = median_of(values, count), min = values[0], max = values[count - 1];

	for (size_t i = 0; i < count; i++)
		values[i] = fabs(values[i] - median);
	double deviation = MAD_TO_DEVIATION * median_of(values, count);
	/* Times and counts near 0 move in whole steps, so that any change would stand out. */
	bool can_judge = count >= LEAST_REPEATS_FOR_OUTLIERS && median > 0;

	vec_each(seen, &series->observations)
		if (can_judge && fabs(seen->value - median) > MAX(OUTLIER_DEVIATIONS * deviation,
								  OUTLIER_LEAST_SHARE * median)) {
			ranges_append(&outliers, (int64_t)(seen->repeat & INT32_MAX) + 1);
			outlier_count++;
		}
	table_add(table, cell_text(name), cell_like(series->type, median),
		  count > 1 ? cell_share(deviation, median) : none, cell_like(series->type, min),
		  cell_like(series->type, max), cell_like(series->type, sum / (double)count),
		  can_judge ? cell_count(outlier_count) : none, status);
	if (outlier_count && !strcmp(name, "wall_s"))
		note_outliers(table, &outliers, outlier_count);
	vec_release(&outliers);
	free(values);
}

static int build(const struct run *run, const struct view_options *options, struct table *table,
		 struct error *err)
{
	struct gathering all = {0};
	int status = gather(run, &all, table, err);

	(void)options;
	for (size_t id = 0; id < all.series.count; id++) {
		add_series(arena_string(&table->arena, all.names.strings.at[id].text),
			   &all.series.at[id], table);
		vec_release(&all.series.at[id].observations);
	}
	vec_each(note, &all.notes.strings)
		table_note(table, "%s", note->text);
	vec_release(&all.series);
	strtab_release(&all.names);
	strtab_release(&all.notes);
	return status;
}

REGISTER(view, repeats) = {
	.name = "repeats",
	.summary = "the counters' median, spread and outliers over the repeats of -r",
	.columns = columns,
	.build = build,
};
