#include "run_list.h"

#include <dirent.h>
#include <time.h>

#include "analysis/job.h"
#include "base/clock.h"
#include "base/parallel.h"
#include "format/input.h"
#include "format/profile.h"
#include "format/runs.h"

static const struct column columns[] = {
	{"run", COLUMN_KEY | COLUMN_ESSENTIAL, "the run's folder"},
	{"label", COLUMN_ESSENTIAL, "what --name gave"},
	{"date", COLUMN_MINOR, "when it started, in local time"},
	{"command", COLUMN_ESSENTIAL, "what was run"},
	{"ranks", COLUMN_ESSENTIAL, "how many ranks left a profile"},
	{"wall_s", COLUMN_ESSENTIAL, "how long it took; the mean of its repeats"},
	{"state", COLUMN_ESSENTIAL, "finished, failed, aborted, killed or running"},
	{"tool", 0, "run, record or stat"},
	{"repeats", COLUMN_EXTRA, "how many repeats it holds"},
	{0},
};

struct listing {
	struct run_list runs;
	struct table *table;
};

static int by_key(const void *a, const void *b)
{
	return process_compare(&(*(struct process *const *)a)->head,
			       &(*(struct process *const *)b)->head);
}

/* NULL if it is damaged, which `report` explains and a list need not. */
static struct process *read_head(const char *folder, const char *name)
{
	char *path = xformat("%s/%s", folder, name);
	struct process *process = NULL;
	struct error ignored;
	struct lines lines;

	if (lines_open(&lines, path, &ignored) == 0) {
		process = profile_read_head(&lines, &ignored);
		lines_close(&lines);
	}
	free(path);
	return process;
}

static int load_heads(void *context, size_t index, void **result, struct error *err)
{
	const char *folder = ((struct listing *)context)->runs.at[index].folder;
	struct run *run = *result = run_new(folder, &(struct selection){0}, (struct resolver){0});
	VEC(struct process *) heads = {0};
	DIR *files = opendir(folder);
	struct process *head;
	bool launched = false;

	(void)err;
	for (const struct dirent *file; files && (file = readdir(files));)
		if ((has_suffix(file->d_name, PROFILE_SUFFIX) ||
		     has_suffix(file->d_name, PROFILE_SUFFIX ".gz")) &&
		    (head = read_head(folder, file->d_name))) {
			*vec_add(&heads) = head;
			launched |= head->head.rank >= 0;
		}
	if (files)
		closedir(files);
	vec_sort(&heads, by_key);
	vec_each(process, &heads)
		if (launched && (*process)->head.rank < 0)
			process_free(*process);
		else
			run_link(run, *process);
	run_finish(run);
	vec_release(&heads);
	return 0;
}

/* Profiles that say "running" outlive a job that was killed with its collectors. */
static enum process_state state_of(const struct run *run)
{
	if (run_folder_is_live(run->name))
		return STATE_RUNNING;
	return !run->ranks.count || job_state(run) == STATE_RUNNING ? STATE_KILLED : job_state(run);
}

static struct cell own_text(struct table *table, enum cell_type type, const char *text)
{
	return *text ? (struct cell){type, .text = arena_string(&table->arena, text)}
		     : cell_empty();
}

static int add_row(void *context, size_t index, void *result, struct error *err)
{
	const struct run_entry *entry = &((struct listing *)context)->runs.at[index];
	struct table *table = ((struct listing *)context)->table;
	time_t start = entry->start_unix_ns / NS_PER_SECOND;
	struct run *run = result;
	char date[32] = "";
	struct tm parts;

	(void)err;
	if (localtime_r(&start, &parts))
		strftime(date, sizeof(date), "%F %T", &parts);
	table_add(table, own_text(table, CELL_TEXT, basename(entry->folder)),
		  own_text(table, CELL_TEXT, entry->label), own_text(table, CELL_TEXT, date),
		  own_text(table, CELL_TEXT, entry->command), cell_count(run->rank_count),
		  run->ranks.count ? cell_ns(run_wall_ns(run)) : cell_empty(),
		  cell_text(process_state_words[state_of(run)]),
		  own_text(table, CELL_TEXT, entry->tool), cell_count(run->repeats));
	run_free(run);
	return 0;
}

int run_list_table(const char *collection, struct table *table, struct error *err)
{
	struct listing listing = {.table = table};

	table_init(table, columns);
	table->if_empty = "There are no runs here.";
	if (runs_in(collection, &listing.runs, err) < 0 ||
	    (!listing.runs.count && runs_refuse_hpctoolkit(collection, err) < 0))
		return -1;
	int status = parallel_run(&(struct parallel_job){listing.runs.count, &listing, load_heads,
							 add_row, NULL, "listing"},
				  err);

	runs_release(&listing.runs);
	return status;
}
