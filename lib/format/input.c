#include "format/input.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>

#include "base/parallel.h"
#include "format/importer.h"
#include "format/profile.h"
#include "format/runs.h"
#include "format/timeline.h"
#include "symbols/names.h"

/* One process: either read whole already, or only its head, with the rest at `path`. */
struct pending {
	struct process *process;
	const char *path;
};

struct loader {
	struct arena arena;
	VEC(const char *) files;
	VEC(struct pending) sources;
	struct strbuf name;
	struct names *names;
	struct run *run;
	struct process_set job; /* read, and held back until all are: see run_link_job() */
};

static int add_run_folder(struct loader *loader, const char *folder, struct error *err)
{
	DIR *dir = opendir(folder);

	if (!dir)
		return error_errno(err, "%s", folder);
	for (const struct dirent *entry; (entry = readdir(dir));)
		if (has_suffix(entry->d_name, PROFILE_SUFFIX) ||
		    has_suffix(entry->d_name, PROFILE_SUFFIX ".gz"))
			*vec_add(&loader->files) =
				arena_format(&loader->arena, "%s/%s", folder, entry->d_name);
	closedir(dir);
	return 0;
}

/* The folder of the collection's run with that label, or of its newest. NULL if there is none. */
static const char *find_run(struct loader *loader, const char *collection, const char *label)
{
	struct run_list runs = {0};
	struct error ignored;
	const char *folder = NULL;

	if (runs_list(collection, &runs, &ignored) == 0 && runs.count) {
		const struct run_entry *entry =
			label ? runs_find(&runs, label) : &runs.at[runs.count - 1];

		folder = entry ? arena_string(&loader->arena, entry->folder) : NULL;
	}
	runs_release(&runs);
	return folder;
}

static int add_input(struct loader *loader, const char *input, struct error *err)
{
	const char *folder = NULL;
	size_t known = loader->files.count;
	struct stat status = {0};

	if (strcmp(input, "-") != 0 && stat(input, &status) < 0) {
		int cause = errno;

		if (!(folder = find_run(loader, DEFAULT_COLLECTION, input)))
			return !strcmp(input, DEFAULT_COLLECTION)
				       ? error_set(err,
						   "there is no %s here; start with 'hpcprof run "
						   "COMMAND'",
						   input)
				       : error_set(err, "%s: %s, and no run has that label", input,
						   strerror(cause));
	} else if (S_ISDIR(status.st_mode)) {
		if (runs_refuse_hpctoolkit(input, err) < 0)
			return -1;
		if (run_folder_is(input) || !(folder = find_run(loader, input, NULL)))
			folder = input;
	}
	if (!loader->name.length)
		strbuf_add(&loader->name, folder ? folder : input);
	if (!folder) {
		*vec_add(&loader->files) = input;
		return 0;
	}
	if (add_run_folder(loader, folder, err) < 0)
		return -1;
	return loader->files.count > known ? 0 : error_set(err, "%s: it holds no profile", folder);
}

static int import(struct loader *loader, struct lines *lines, struct error *err)
{
	struct process_list processes = {0};

	registry_each(importer, importer) {
		if (!importer->recognises(lines->next, (size_t)(lines->end - lines->next)))
			continue;
		int status = importer->read(lines, 1, &processes, err);

		vec_each(process, &processes)
			vec_add(&loader->sources)->process = *process;
		vec_release(&processes);
		return status;
	}
	return error_set(err, "%s: %s", lines->name,
			 lines->next == lines->end
				 ? "the file is empty"
				 : "not a file of hpcprof or of a tool that it knows");
}

static int scan_file(struct loader *loader, const char *path, struct error *err)
{
	bool is_stream = !strcmp(path, "-");
	struct lines lines;
	int status = -1;

	if (lines_open(&lines, path, err) < 0)
		return -1;
	if (!has_prefix(lines.next + strspn(lines.next, " \t\r\n"), "hpcprof ")) {
		status = import(loader, &lines, err);
	} else {
		struct process *process =
			(is_stream ? profile_read : profile_read_head)(&lines, err);

		if (process) {
			*vec_add(&loader->sources) =
				(struct pending){process, is_stream ? NULL : path};
			status = is_stream ? 0
					   : names_add_folder(
						     loader->names,
						     dirname(arena_string(&loader->arena, path)),
						     err);
		}
	}
	lines_close(&lines);
	return status;
}

static int compare_sources(const void *a, const void *b)
{
	return process_compare(&((const struct pending *)a)->process->head,
			       &((const struct pending *)b)->process->head);
}

/* Drops repeated processes, those outside the selection, and launchers' shells. */
static int select_sources(struct loader *loader, const struct selection *selection,
			  struct error *err)
{
	struct run *run = loader->run;
	bool launched = false;
	size_t kept = 0, unranked = 0;

	vec_sort(&loader->sources, compare_sources);
	vec_each(source, &loader->sources) {
		const struct process_head *head = &source->process->head,
					  *first = &loader->sources.at->process->head;

		if (strcmp(head->job, first->job) != 0)
			return error_set(err, "the inputs are of different jobs (%s and %s)",
					 first->job, head->job);
		launched |= head->rank >= 0;
		run->selection.keep_paths |= selection->keep_paths_of_repeats && head->repeat;
	}
	vec_each(source, &loader->sources) {
		const struct process_head *head = &source->process->head;
		bool is_outside = launched && head->rank < 0;

		unranked += is_outside && head->cpu_ns > 100000000;
		if (!is_outside &&
		    (!run->start_unix_ns || head->start_unix_ns < run->start_unix_ns))
			run->start_unix_ns = head->start_unix_ns;
		if (is_outside ||
		    (!selection_needs_job(selection) &&
		     !ranges_contain(&selection->ranks, process_rank(source->process))) ||
		    !ranges_contain(&selection->repeats, (int64_t)head->repeat) ||
		    (kept && !compare_sources(source, &loader->sources.at[kept - 1])))
			process_free(source->process);
		else
			loader->sources.at[kept++] = *source;
	}
	loader->sources.count = kept;
	if (unranked)
		run_warn(run,
			 "%zu busy processes that ran outside the launcher are left out; name "
			 "their files to see them",
			 unranked);
	return kept ? 0 : error_set(err, "%s has no such rank", run->name);
}

static int read_source(void *context, size_t index, void **result, struct error *err)
{
	struct pending *source = &((struct loader *)context)->sources.at[index];
	struct process *process = source->process;
	struct lines lines;

	source->process = NULL;
	if (source->path) {
		process_free(process);
		if (lines_open(&lines, source->path, err) < 0)
			return -1;
		process = profile_read(&lines, err);
		lines_close(&lines);
		if (process && selection_reads_events(&((struct loader *)context)->run->selection))
			process->timeline = timeline_beside(source->path);
	}
	*result = process;
	return process ? 0 : -1;
}

static int link_source(void *context, size_t index, void *process, struct error *err)
{
	struct loader *loader = context;

	(void)index, (void)err;
	if (selection_needs_job(&loader->run->selection))
		*vec_add(&loader->job) = process;
	else
		run_link(loader->run, process);
	return 0;
}

static void discard_process(void *process)
{
	process_free(process);
}

static int check_selection(const struct run *run, struct error *err)
{
	const struct selection *selection = &run->selection;
	bool has_region = !selection->region, has_metric = !selection->metric;
	bool has_thread = !selection->threads.count;

	vec_each(function, &run->catalog->functions)
		has_region = has_region || function_is_region(function, selection->region);
	if (!has_region)
		return error_set(err, "%s has no region '%s'; --view regions lists them", run->name,
				 selection->region);
	vec_each(process, &run->processes)
		for (uint32_t id = 0; !has_thread && id < (*process)->threads.count; id++)
			has_thread = run_has_thread(run, id);
	if (!has_thread)
		return error_set(err, "%s has no such thread; threads are numbered from 0",
				 run->name);
	for (enum source source = 0; source < SOURCE_COUNT; source++)
		has_metric |= run->totals[source].metric != NULL;
	if (has_metric)
		return 0;
	struct strbuf known = {0};

	vec_each(metric, &run->metrics)
		strbuf_format(&known, "%s%s", known.length ? ", " : "", *metric);
	error_set(err, "%s has no metric '%s'; it has: %s", run->name, selection->metric,
		  strbuf_text(&known));
	strbuf_release(&known);
	return -1;
}

static int load(struct loader *loader, char *const *inputs, size_t count,
		const struct selection *selection, struct error *err)
{
	for (size_t i = 0; i < MAX(count, 1); i++)
		if (add_input(loader, count ? inputs[i] : DEFAULT_COLLECTION, err) < 0)
			return -1;
	if (count > 1)
		strbuf_format(&loader->name, " and %zu more", count - 1);
	vec_each(file, &loader->files)
		if (scan_file(loader, *file, err) < 0)
			return -1;
	loader->run = run_new(strbuf_text(&loader->name), selection, names_resolver(loader->names));
	if (select_sources(loader, selection, err) < 0 ||
	    parallel_run(&(struct parallel_job){loader->sources.count, loader, read_source,
						link_source, discard_process, "reading"},
			 err) < 0 ||
	    run_link_job(loader->run, &loader->job, err) < 0)
		return -1;
	run_finish(loader->run);
	for (size_t i = 0; names_warning(loader->names, i); i++)
		run_warn(loader->run, "%s", names_warning(loader->names, i));
	return check_selection(loader->run, err);
}

struct run *input_load(char *const *inputs, size_t count, const struct selection *selection,
		       struct error *err)
{
	struct loader loader = {.names = names_new()};

	if (load(&loader, inputs, count, selection, err) < 0) {
		run_free(loader.run);
		loader.run = NULL;
	}
	vec_each(source, &loader.sources)
		process_free(source->process);
	vec_each(process, &loader.job)
		process_free(*process);
	vec_release(&loader.job);
	vec_release(&loader.sources);
	vec_release(&loader.files);
	strbuf_release(&loader.name);
	names_free(loader.names);
	arena_release(&loader.arena);
	return loader.run;
}
