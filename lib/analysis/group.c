/* --by: one view for each rank, thread or host, in one table. */
#include "analysis/job.h"
#include "analysis/view.h"

struct grouping {
	const struct view *view;
	const struct run *run;
	struct view_options options;
	struct view_order order;
	struct table *table;
	struct column labels[4]; /* the columns that say whose a row is */
	bool has_rows;
};

static void adopt_columns(struct grouping *grouping, const struct table *part)
{
	struct table *table = grouping->table;

	table->columns.count = 0;
	vec_each(column, &part->columns)
		*vec_add(&table->columns) = (struct column){arena_string(&table->own, column->name),
							    column->flags, column->help};
	for (const struct column *label = grouping->labels; label->name; label++)
		if (table_column(part, label->name) < 0)
			*vec_add(&table->columns) = *label;
}

static void append_rows(struct grouping *grouping, const struct table *part,
			const struct cell *labels)
{
	struct table *table = grouping->table;
	size_t width = table->columns.count;
	struct cell *cells = xcalloc(width, sizeof(*cells));

	for (size_t row = 0; row < table_rows(part); row++) {
		for (size_t i = 0; i < part->columns.count; i++) {
			cells[i] = table_row(part, row)[i];
			if (cell_is_text(cells[i]))
				cells[i].text = strtab_string(&grouping->run->catalog->strings,
							      cells[i].text);
		}
		for (size_t i = 0; grouping->labels[i].name; i++) {
			struct cell *cell = &cells[table_column(table, grouping->labels[i].name)];

			if (cell >= cells + part->columns.count || cell->type == CELL_EMPTY)
				*cell = labels[i];
		}
		table_add_row(table, cells, width);
		grouping->has_rows = true;
	}
	free(cells);
}

static int add_group(struct grouping *grouping, struct process *const *processes, size_t count,
		     uint32_t thread, const struct cell *labels, struct error *err)
{
	struct run *run = run_part(grouping->run, processes, count, thread);
	struct table part;
	int status = view_build(grouping->view, run, &grouping->options, &part, err);

	if (status == 0 && grouping->order.sort)
		status = table_sort_by_name(&part, grouping->order.sort, err);
	if (status == 0) {
		table_keep_top(&part, grouping->order.top);
		if (!grouping->has_rows)
			adopt_columns(grouping, &part);
		append_rows(grouping, &part, labels);
	}
	table_release(&part);
	run_free(run);
	return status;
}

static int group_ranks(struct grouping *grouping, bool by_thread, struct error *err)
{
	const struct run *run = grouping->run;

	for (size_t first = 0, count; first < run->processes.count; first += count) {
		struct process *const *processes = run->processes.at + first;
		struct cell world = cell_text((*processes)->head.world);
		struct cell labels[] = {cell_id(process_rank(*processes)), world, world};
		size_t threads = 0;

		for (count = 0; first + count < run->processes.count &&
				process_same_rank(*processes, processes[count]);
		     count++)
			threads = MAX(threads, processes[count]->threads.count);
		if (!by_thread && add_group(grouping, processes, count, NONE, labels, err) < 0)
			return -1;
		for (uint32_t thread = 0; by_thread && thread < threads; thread++) {
			labels[1] = cell_id(thread);
			if (run_has_thread(run, thread) &&
			    add_group(grouping, processes, count, thread, labels, err) < 0)
				return -1;
		}
	}
	return 0;
}

static int by_host(const void *left, const void *right)
{
	const struct process_head *a = &(*(struct process *const *)left)->head;
	const struct process_head *b = &(*(struct process *const *)right)->head;
	int order = strverscmp(a->host, b->host);

	return order ? order : process_compare(a, b);
}

static int group_hosts(struct grouping *grouping, struct error *err)
{
	VEC(struct process *) all = {0};
	int status = 0;

	vec_each(process, &grouping->run->processes)
		*vec_add(&all) = *process;
	vec_sort(&all, by_host);
	for (size_t first = 0, end = 0; status == 0 && first < all.count; first = end) {
		const char *host = all.at[first]->head.host;

		while (end < all.count && !strcmp(all.at[end]->head.host, host))
			end++;
		status = add_group(grouping, all.at + first, end - first, NONE,
				   (struct cell[]){cell_text(host), cell_empty()}, err);
	}
	vec_release(&all);
	return status;
}

int view_build_by(const struct view *view, const struct run *run,
		  const struct view_options *options, const char *by, struct view_order order,
		  struct table *table, struct error *err)
{
	struct grouping grouping = {view, run, *options, order, table};
	bool is_host = !strcmp(by, "host"), is_thread = !strcmp(by, "thread");

	table_init(table, view->columns);
	/* A part would lose the messages and collectives of the other ranks. */
	if (view->needs_paths && table_column(table, "rank") >= 0)
		return error_set(err,
				 "--by does not apply to the view %s, whose rows name their rank",
				 view->name);
	table_release(table);
	/* The whole run's table gives the headings and notes. */
	grouping.options.drain = NULL;
	if (view_build(view, run, &grouping.options, table, err) < 0)
		return -1;
	table->cells.count = 0;
	grouping.labels[0] = (struct column){is_host ? "host" : "rank", COLUMN_KEY | COLUMN_GROUP};
	if (is_thread)
		grouping.labels[1] = (struct column){"thread", COLUMN_KEY | COLUMN_GROUP};
	if (!is_host && job_has_worlds(run))
		grouping.labels[1 + is_thread] =
			(struct column){"world", COLUMN_KEY | COLUMN_GROUP};
	/* A few rows of each make a table that can be held, and laid out as a whole. */
	table->drain = order.top ? NULL : options->drain;
	table->drain_context = options->drain_context;
	int status = is_host ? group_hosts(&grouping, err) : group_ranks(&grouping, is_thread, err);

	table->drain = NULL;
	return status;
}
