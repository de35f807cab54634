/* The views `processors` and `memories`, which only Legion's logs fill. */
#include "analysis/view.h"
#include "model/timeline.h"

static const struct column processor_columns[] = {
	{"rank", COLUMN_KEY, "the node"},
	{"name", COLUMN_KEY, "the processor, a GPU's device, or a channel between memories"},
	{"busy_s", COLUMN_MAIN, "time in which it ran anything that was not waiting"},
	{"busy_pct", 0, "busy_s as a share of the wall time"},
	{"application_s", 0, "running time of the application's tasks and kernels"},
	{"runtime_s", 0, "of the runtime's own work"},
	{"mapper_s", 0, "of mapper calls"},
	{"waits", 0, "how often its tasks waited"},
	{"wait_s", 0, "for how long, summed over tasks"},
	{"bytes", 0, "copied or filled"},
	{"thread", COLUMN_EXTRA, "its number for --thread"},
	{"repeat", COLUMN_KEY | COLUMN_EXTRA, "which repeat"},
	{0},
};

static void show_repeats(const struct run *run, struct table *table)
{
	if (run->repeats > 1)
		table->columns.at[table_column(table, "repeat")].flags &= ~COLUMN_EXTRA;
}

static int check_window(const struct run *run, struct error *err)
{
	vec_each(process, &run->processes)
		if (run->selection.has_window &&
		    ((*process)->processors.count || (*process)->memories.count) &&
		    !(*process)->timeline->importer_kept_to_window)
			return error_set(err,
					 "%s keeps processors and memories only for the whole run; "
					 "for --from and --to, name Legion's own logs",
					 run->name);
	return 0;
}

static int build_processors(const struct run *run, const struct view_options *options,
			    struct table *table, struct error *err)
{
	double wall_ns = (double)run_wall_ns(run);

	(void)options;
	if (check_window(run, err) < 0)
		return -1;
	vec_each(slot, &run->processes) {
		const struct process *process = *slot;

		vec_each(unit, &process->processors)
			if (unit->thread != NONE)
				table_add(table, cell_id(process_rank(process)),
					  cell_text(process->threads.at[unit->thread].name),
					  cell_ns(unit->busy_ns),
					  cell_share((double)unit->busy_ns, wall_ns),
					  cell_ns(unit->application_ns), cell_ns(unit->runtime_ns),
					  cell_ns(unit->mapper_ns), cell_count(unit->waits),
					  cell_ns(unit->wait_ns),
					  unit->copied_bytes ? cell_bytes(unit->copied_bytes)
							     : cell_empty(),
					  cell_id(unit->thread), cell_id(process->head.repeat));
	}
	show_repeats(run, table);
	table->if_empty = "No processors: only Legion's logs have them.";
	return 0;
}

REGISTER(view, processors) = {
	.name = "processors",
	.summary = "how busy Legion's processors and channels were",
	.columns = processor_columns,
	.build = build_processors,
};

static const struct column memory_columns[] = {
	{"rank", COLUMN_KEY, "the node"},
	{"name", COLUMN_KEY, "the memory"},
	{"peak_bytes", COLUMN_MAIN, "the most that its instances took at once"},
	{"peak_pct", 0, "that as a share of its capacity"},
	{"peak_at_s", 0, "when that was first reached"},
	{"mean_bytes", 0, "what they took on average"},
	{"capacity_bytes", 0, "its size"},
	{"instances", 0, "how many were made"},
	{"repeat", COLUMN_KEY | COLUMN_EXTRA, "which repeat"},
	{0},
};

static int build_memories(const struct run *run, const struct view_options *options,
			  struct table *table, struct error *err)
{
	(void)options;
	if (check_window(run, err) < 0)
		return -1;
	vec_each(process, &run->processes)
		vec_each(memory, &(*process)->memories)
			table_add(table, cell_id(process_rank(*process)), cell_text(memory->name),
				  cell_bytes(memory->peak_bytes),
				  cell_share((double)memory->peak_bytes,
					     (double)memory->capacity_bytes),
				  cell_ns(memory->peak_at_ns), cell_bytes(memory->mean_bytes),
				  cell_bytes(memory->capacity_bytes),
				  cell_count(memory->allocations),
				  cell_id((*process)->head.repeat));
	table_sort(table, table_column(table, "peak_bytes"), false);
	show_repeats(run, table);
	table->if_empty = "No memories: only Legion's logs have them.";
	return 0;
}

REGISTER(view, memories) = {
	.name = "memories",
	.summary = "how full Legion's memories were",
	.columns = memory_columns,
	.build = build_memories,
};
