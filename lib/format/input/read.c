/* read.c: reads one source into a process. */
#include "format/input/sources.h"
#include "format/merged.h"
#include "format/profile.h"
#include "format/section.h"
#include "format/timeline.h"
#include "model/compact.h"

static bool wants_timelines(const struct sources *sources)
{
	return sources->options.merging || selection_reads_events(&sources->selection);
}

/* A profile's text, and what followed it. */
struct taken {
	struct strbuf text;
	uint64_t offset, line;
	bool compressed;
	struct timeline *timeline;
};

static int take_profile(const struct sources *sources, const struct source_entry *source,
			struct lines *lines, struct taken *taken, struct error *err)
{
	int section;

	taken->offset = lines_tell(lines);
	taken->line = lines->number;
	taken->compressed = lines->compressed;
	if (section_pass(lines, &taken->text, err) < 0 || (section = section_peek(lines, err)) < 0)
		return -1;
	if (section != SECTION_TIMELINE || !wants_timelines(sources))
		return 0;
	taken->timeline = timeline_embedded(lines, source->file.path, err);
	return taken->timeline ? 0 : -1;
}

static int go_to_profile(struct container *container, size_t position, struct error *err)
{
	struct lines *stream = &container->stream;

	if (!stream->source || container->position > position) {
		lines_close(stream);
		container->position = 0;
		if (input_file_open(&container->file, stream, err) < 0 ||
		    lines_seek(stream, container->offset, container->line, err) < 0)
			return -1;
	}
	for (;;) {
		int section = section_peek(stream, err);

		if (section < 0)
			return -1;
		if (section == SECTION_NONE || section == SECTION_END)
			return lines_fail(stream, err,
					  "the head lists %zu processes, but the file has %zu",
					  container->count, container->position);
		if (section == SECTION_PROFILE && container->position++ == position)
			return 0;
		if (section_pass(stream, NULL, err) < 0)
			return -1;
	}
}

/* Only the copying waits for its turn; the parsing of several profiles goes on at once. */
static int take_from_container(struct sources *sources, const struct source_entry *source,
			       struct taken *taken, struct error *err)
{
	struct container *container = source->container;
	int status;

	pthread_mutex_lock(&sources->lock);
	while (container->turn != source->turn)
		pthread_cond_wait(&sources->turn_changed, &sources->lock);
	pthread_mutex_unlock(&sources->lock);

	if (container->is_summary)
		status = error_set(
			err,
			"%s is a summary: it keeps no rank, thread or timeline apart, and cannot "
			"be merged again",
			source->file.name);
	else
		status = go_to_profile(container, source->position, err)
				 ?: take_profile(sources, source, &container->stream, taken, err);
	if (status < 0 || source->turn + 1 == container->turns)
		lines_close(&container->stream);

	pthread_mutex_lock(&sources->lock);
	container->turn++;
	pthread_cond_broadcast(&sources->turn_changed);
	pthread_mutex_unlock(&sources->lock);
	return status;
}

static struct process *parse_taken(const struct source_entry *source, const struct taken *taken,
				   struct error *err)
{
	struct lines lines;
	struct process *process;

	lines_open_memory(&lines, source->file.name, taken->text.data, taken->text.length);
	lines.number = taken->line;
	process = profile_read(&lines, err);
	lines_close(&lines);
	return process;
}

static struct process *read_file(const struct sources *sources, const struct source_entry *source,
				 bool keeps_text, struct taken *taken, struct error *err)
{
	struct process *process = NULL;
	struct lines lines;
	int next = SECTION_NONE;

	if (input_file_open(&source->file, &lines, err) < 0 ||
	    lines_seek(&lines, source->offset, source->line, err) < 0)
		goto out;
	if (!keeps_text && !source->file.set_aside)
		process = profile_read(&lines, err);
	else if (take_profile(sources, source, &lines, taken, err) == 0)
		process = parse_taken(source, taken, err);
	if (!process || source->file.set_aside)
		goto out;
	if ((next = section_peek(&lines, err)) > SECTION_NONE)
		next = lines_fail(
			&lines, err,
			"more follows the profile; pipe files that were joined into 'hpcprof %s -'",
			keeps_text ? "merge" : "report");
	if (next < 0) {
		process_free(process);
		process = NULL;
	} else if (!taken->timeline && wants_timelines(sources)) {
		taken->timeline = timeline_beside(source->file.path);
	}
out:
	lines_close(&lines);
	return process;
}

static struct process *read_foreign(const struct sources *sources,
				    const struct source_entry *source, struct error *err)
{
	struct import import = {
		.process =
			importer_new_process(source->foreign->importer, &source->foreign->identity),
		.shared = source->shared,
		.wants_timeline = wants_timelines(sources),
		.window = {0, INT64_MAX},
	};
	int status = 0;

	if (sources->selection.has_window)
		import.window = (struct time_range){MAX(sources->selection.from_ns, 0),
						    sources->selection.to_ns};
	for (size_t i = 0; status == 0 && i < source->foreign_count; i++) {
		const struct foreign_file *file = &source->foreign[i];
		struct lines lines;

		import.identity = &file->identity;
		status = input_file_open(&file->file, &lines, err)
				 ?: file->importer->read(&lines, &import, err);
		lines_close(&lines);
	}
	if (status < 0) {
		process_free(import.process);
		return NULL;
	}
	import.process->head.job = arena_string(&import.process->arena, source->outline->head.job);
	return import.process;
}

/* Text as hpcprof wrote it is passed on as it is, which saves writing it anew. */
static bool is_as_written(const struct strbuf *text)
{
	return text->length && text->data[text->length - 1] == '\n' &&
	       !memchr(text->data, '\r', text->length);
}

struct process *sources_read(struct sources *sources, size_t index, struct profile_text *text,
			     struct error *err)
{
	struct source_entry *source = &sources->list.at[index];
	const struct process *outline = source->outline;
	struct process *process = NULL;
	struct taken taken = {0};

	if (source->foreign)
		process = read_foreign(sources, source, err);
	else if (!source->container)
		process = read_file(sources, source, text, &taken, err);
	else if (take_from_container(sources, source, &taken, err) == 0)
		process = parse_taken(source, &taken, err);
	if (!process) {
		timeline_free(taken.timeline);
	} else {
		bool is_renamed = strcmp(process->head.world, outline->head.world) != 0;
		bool is_changed = process->cut || outline->cut || is_renamed ||
				  process->head.repeat != outline->head.repeat;

		process->cut |= outline->cut;
		process->head.repeat = outline->head.repeat;
		if (is_renamed)
			process->head.world = arena_string(&process->arena, outline->head.world);
		process->timeline = process->timeline ?: taken.timeline;
		if (text && !is_changed && is_as_written(&taken.text)) {
			bool stays = !taken.compressed && process->head.state != STATE_RUNNING;

			*text = (struct profile_text){taken.text, stays ? source->file.path : NULL,
						      taken.offset};
			taken.text = (struct strbuf){0};
		} else if (text) {
			profile_write(process, &text->bytes);
		}
	}
	strbuf_release(&taken.text);
	process_free(source->outline);
	source->outline = NULL;
	return process;
}

int container_add_totals(const struct container *container, struct run *run, struct error *err)
{
	struct lines lines;
	int status = input_file_open(&container->file, &lines, err) ?:
		 lines_seek(&lines, container->totals_offset, container->totals_line, err) ?:
		 merged_add_totals(&lines, run, err);

	lines_close(&lines);
	return status;
}

static bool lacks_binary(const struct catalog *catalog, const struct function *function)
{
	return *function->module && strtab_find(&catalog->binary_names, function->module,
						strlen(function->module)) == NONE;
}

int sources_read_setup(struct sources *sources, struct catalog *catalog, struct error *err)
{
	struct source_entry *list = sources->list.at;
	/* Other tools name a function's library, but no build. */
	size_t function = importer_of_job(list->outline->head.job) ? catalog->functions.count : 0;

	for (size_t i = 0; i < sources->list.count; i++) {
		while (function < catalog->functions.count &&
		       !lacks_binary(catalog, &catalog->functions.at[function]))
			function++;
		if (function == catalog->functions.count &&
		    !process_same_rank(list->outline, list[i].outline))
			break;
		struct process *process = sources_read(sources, i, NULL, err);

		if (!process)
			return -1;
		vec_each(module, &process->modules)
			catalog_add_binary(catalog, module);
		process_keep_outline(process);
		process_compact(process, &catalog->strings);
		list[i].outline = process;
	}
	return 0;
}

void sources_give_outlines(struct sources *sources, struct run *run)
{
	vec_each(source, &sources->list) {
		*vec_add(&run->processes) = source->outline;
		source->outline = NULL;
	}
}
