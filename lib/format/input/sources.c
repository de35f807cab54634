/* sources.c: opening inputs, and choosing among their processes. */
#include "format/input/sources.h"

#include <unistd.h>

#include "format/timeline.h"
#include "symbols/names.h"

static bool may_have_timeline(const struct source_entry *source)
{
	const struct importer *importer = importer_of_job(source->outline->head.job);
	struct timeline *timeline;

	if (importer)
		return importer->has_timeline;
	if (source->container)
		return !source->container->is_summary &&
		       !strcmp(process_info(source->outline, "tool"), "record");
	if (source->file.set_aside)
		return true;
	timeline = timeline_beside(source->file.path);
	timeline_free(timeline);
	return timeline != NULL;
}

static void settle_selection(struct sources *sources)
{
	struct selection *selection = &sources->selection;
	bool has_repeats = false;

	vec_each(source, &sources->list) {
		has_repeats |= source->outline->head.repeat &&
			       !(source->container && source->container->is_summary);
		if (selection->timeline_if_any && !selection->needs_timeline &&
		    may_have_timeline(source))
			selection->keep_paths = selection->needs_timeline = true;
	}
	selection->splits_repeats &= has_repeats;
}

static int check_ranks(const struct sources *sources, struct error *err)
{
	int64_t lowest = INT64_MAX, highest = 0;

	vec_each(source, &sources->list) {
		int64_t rank = process_rank(source->outline);

		if (ranges_contain(&sources->selection.ranks, rank))
			return 0;
		lowest = MIN(lowest, rank);
		highest = MAX(highest, rank);
	}
	const char *name = sources->name.data;
	int length = (int)sources->name.length;

	if (lowest >= highest)
		return error_set(err, "%.*s has no such rank; its only one is %lld", length, name,
				 (long long)highest);
	return error_set(err, "%.*s has no such rank; they go from %lld to %lld", length, name,
			 (long long)lowest, (long long)highest);
}

/* Drops the processes outside the selection, and launchers' shells. */
static void select_sources(struct sources *sources)
{
	enum { BUSY_NS = 100000000 };
	const struct selection *selection = &sources->selection;
	bool launched = false;
	size_t kept = 0, unranked = 0;

	vec_each(source, &sources->list)
		launched |= source->outline->head.rank >= 0;
	vec_each(source, &sources->list) {
		const struct process_head *head = &source->outline->head;
		bool is_outside = launched && head->rank < 0 && !importer_of_job(head->job);

		unranked += is_outside && head->cpu_ns > BUSY_NS;
		if (!is_outside &&
		    (!sources->start_unix_ns || head->start_unix_ns < sources->start_unix_ns))
			sources->start_unix_ns = head->start_unix_ns;
		if (is_outside ||
		    (!selection_needs_job(selection) &&
		     !ranges_contain(&selection->ranks, process_rank(source->outline))) ||
		    !ranges_contain(&selection->repeats, (int64_t)head->repeat))
			process_free(source->outline);
		else
			sources->list.at[kept++] = *source;
	}
	sources->list.count = kept;
	if (unranked)
		*vec_add(&sources->warnings) = arena_format(
			&sources->arena,
			"left out %zu busy process%s that ran outside the launcher; name %s to see "
			"%s",
			unranked, unranked == 1 ? "" : "es",
			unranked == 1 ? "its file" : "their files", unranked == 1 ? "it" : "them");
}

static int by_rank(const void *left, const void *right)
{
	const struct process *a = ((const struct source_entry *)left)->outline;
	const struct process *b = ((const struct source_entry *)right)->outline;

	return COMPARE(process_rank(a), process_rank(b)) ?: process_compare(&a->head, &b->head);
}

static bool same_rank_in_list(const struct sources *sources, size_t index)
{
	return process_rank(sources->list.at[index - 1].outline) ==
	       process_rank(sources->list.at[index].outline);
}

/* A process's file is named after its rank first. */
static bool same_rank_in_files(const struct sources *sources, size_t index)
{
	const char *a = basename(sources->files.at[index - 1].name);
	size_t length = strcspn(a, "0123456789");

	length += strspn(a + length, "0123456789");
	return !strncmp(a, basename(sources->files.at[index].name), length + 1);
}

/* Where a share of `count` items begins. It never parts a rank. */
static size_t share_start(const struct sources *sources, size_t share, size_t count,
			  bool (*same_rank)(const struct sources *sources, size_t index))
{
	size_t index = count * share / sources->options.shares;

	while (index && index < count && same_rank(sources, index))
		index++;
	return index;
}

/* Where file names will do, no share need open another's files. */
static void share_files(struct sources *sources)
{
	const struct source_options *options = &sources->options;
	size_t first, last;

	sources->shared_by_files = options->shares > 1 && !options->as_repeats && !options->by_rank;
	vec_each(file, &sources->files)
		sources->shared_by_files &= file->in_run_folder;
	if (!sources->shared_by_files)
		return;
	first = share_start(sources, options->share, sources->files.count, same_rank_in_files);
	last = share_start(sources, options->share + 1, sources->files.count, same_rank_in_files);
	memmove(sources->files.at, sources->files.at + first,
		(last - first) * sizeof(*sources->files.at));
	sources->files.count = last - first;
}

static void share_list(struct sources *sources)
{
	size_t share = sources->options.share, count = sources->list.count;
	size_t first = share_start(sources, share, count, same_rank_in_list);
	size_t last = share_start(sources, share + 1, count, same_rank_in_list);

	for (size_t i = 0; i < count; i++)
		if (i < first || i >= last)
			process_free(sources->list.at[i].outline);
		else
			sources->list.at[i - first] = sources->list.at[i];
	sources->list.count = last - first;
}

static int open_sources(struct sources *sources, char *const *inputs, size_t count,
			struct error *err)
{
	if (sources_find_files(sources, inputs, count, err) < 0)
		return -1;
	share_files(sources);
	if (sources_scan_files(sources, err) < 0 || sources_group_foreign(sources, err) < 0 ||
	    sources_settle_jobs(sources, err) < 0)
		return -1;
	if (!sources->shared_by_files && check_ranks(sources, err) < 0)
		return -1;
	settle_selection(sources);
	select_sources(sources);
	if (!sources->list.count && !sources->shared_by_files)
		return error_set(err, "%s has no such rank", strbuf_text(&sources->name));
	if (sources->options.by_rank)
		vec_sort(&sources->list, by_rank);
	if (sources->options.shares > 1 && !sources->shared_by_files)
		share_list(sources);
	vec_each(source, &sources->list)
		if (source->container)
			source->turn = source->container->turns++;
	return 0;
}

struct sources *sources_open(char *const *inputs, size_t count,
			     const struct source_options *options, struct error *err)
{
	struct sources *sources = xcalloc(1, sizeof(*sources));

	memory_keep_heap();
	*sources = (struct sources){.options = *options,
				    .selection = *options->selection,
				    .names = names_new(),
				    .lock = PTHREAD_MUTEX_INITIALIZER,
				    .turn_changed = PTHREAD_COND_INITIALIZER};
	if (open_sources(sources, inputs, count, err) == 0)
		return sources;
	sources_free(sources);
	return NULL;
}

void sources_free(struct sources *sources)
{
	if (!sources)
		return;
	vec_each(source, &sources->list)
		process_free(source->outline);
	vec_each(container, &sources->containers) {
		lines_close(&(*container)->stream);
		free(*container);
	}
	vec_each(file, &sources->foreign)
		import_identity_release(&file->identity);
	vec_each(survey, &sources->surveys)
		if (survey->shared)
			survey->importer->release_shared(survey->shared);
	vec_each(fd, &sources->descriptors)
		close(*fd);
	vec_release(&sources->files);
	vec_release(&sources->list);
	vec_release(&sources->containers);
	vec_release(&sources->foreign);
	vec_release(&sources->surveys);
	vec_release(&sources->descriptors);
	vec_release(&sources->warnings);
	names_free(sources->names);
	strbuf_release(&sources->name);
	arena_release(&sources->arena);
	free(sources);
}
