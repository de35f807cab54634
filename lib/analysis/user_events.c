/* The view `events`: the user events of TAU's profiles. */
#include <math.h>

#include "analysis/view.h"

static const struct column columns[] = {
	{"name", COLUMN_KEY, "what the program reported values of"},
	{"count", COLUMN_SUM, "how many values"},
	{"total", COLUMN_SUM | COLUMN_MAIN, "their sum"},
	{"mean", 0, "their mean"},
	{"min", 0, "the least"},
	{"max", 0, "the greatest"},
	{"stddev", 0, "their standard deviation"},
	{0},
};

struct event_sum {
	uint64_t count;
	double total, min, max, sum_of_squares;
};

static int build(const struct run *run, const struct view_options *options, struct table *table,
		 struct error *err)
{
	struct strtab names = {0};
	VEC(struct event_sum) sums = {0};

	(void)options, (void)err;
	vec_each(process, &run->processes)
		vec_each(event, &(*process)->user_events) {
			uint32_t id = strtab_intern(&names, event->name, strlen(event->name));
			struct event_sum *sum;

			if (id < sums.count)
				sum = &sums.at[id];
			else
				*(sum = vec_add(&sums)) =
					(struct event_sum){.min = event->min, .max = event->max};
			sum->count += event->count;
			sum->total += event->mean * (double)event->count;
			sum->min = MIN(sum->min, event->min);
			sum->max = MAX(sum->max, event->max);
			sum->sum_of_squares += event->sum_of_squares;
		}
	vec_each(sum, &sums) {
		double count = (double)MAX(sum->count, 1), mean = sum->total / count;

		table_add(table,
			  cell_text(arena_string(&table->arena,
						 names.strings.at[sum - sums.at].text)),
			  cell_count(sum->count), cell_number(sum->total), cell_number(mean),
			  cell_number(sum->min), cell_number(sum->max),
			  cell_number(
				  sum->min < sum->max
					  ? sqrt(MAX(sum->sum_of_squares / count - mean * mean, 0))
					  : 0));
	}
	table_sort(table, table_column(table, "name"), false);
	table->if_empty = "No user events: only TAU's profiles have them.";
	strtab_release(&names);
	vec_release(&sums);
	return 0;
}

REGISTER(view, events) = {
	.name = "events",
	.summary = "the user events of TAU's profiles",
	.columns = columns,
	.is_kept = true,
	.build = build,
};
