/* merge.c: the ways to merge: into one file or one per rank, alone or shared among workers. */
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "format/merge/crew.h"
#include "format/merge/writer.h"
#include "format/merged.h"
#include "format/section.h"
#include "symbols/names.h"

/* The output's name for a rank. The caller frees it. */
static char *rank_path(const char *pattern, int64_t rank)
{
	const char *name = basename(pattern);
	struct strbuf path = {0};

	strbuf_bytes(&path, pattern, name - pattern);
	for (; *name; name++)
		if (*name == '%')
			strbuf_signed(&path, rank);
		else
			strbuf_char(&path, *name);
	return strbuf_text(&path);
}

/* Refuses to replace anything that a run or an input is made of. */
static int check_target(const struct merger *merger, const char *path, struct strtab *inputs,
			struct error *err)
{
	struct stat target, status;
	struct lines lines;
	int section;

	if (!merger->folder || stat(path, &target) < 0)
		return 0;
	if (S_ISDIR(target.st_mode))
		return error_set(err, "cannot write %s: it is a folder", path);
	if (!S_ISREG(target.st_mode))
		return 0;
	if (!inputs->strings.count) {
		if (fstat(STDIN_FILENO, &status) == 0)
			strtab_intern(inputs, (uint64_t[]){status.st_dev, status.st_ino},
				      2 * sizeof(uint64_t));
		vec_each(file, &merger->sources->files)
			if (stat(file->path, &status) == 0)
				strtab_intern(inputs, (uint64_t[]){status.st_dev, status.st_ino},
					      2 * sizeof(uint64_t));
	}
	if (strtab_find(inputs, (uint64_t[]){target.st_dev, target.st_ino}, 2 * sizeof(uint64_t)) !=
	    NONE)
		return error_set(err, "%s is an input, and is never overwritten", path);
	section = lines_open(&lines, path, err) < 0 ? SECTION_NONE : section_peek(&lines, err);
	if (section == SECTION_FOREIGN && importer_find(path, lines.next, lines.end - lines.next))
		section = SECTION_OTHER;
	lines_close(&lines);
	if (section > SECTION_MERGED)
		return error_set(
			err, "%s holds measurements, and is never overwritten; -o names the result",
			path);
	return 0;
}

static int check_targets(const struct merger *merger, struct error *err)
{
	const struct sources *sources = merger->sources;
	struct strtab inputs = {0};
	int status = 0;

	for (size_t i = 0; status == 0 && i < (sources->options.by_rank ? sources->list.count : 1);
	     i++) {
		char *path = rank_path(
			merger->options->output,
			sources->list.count ? process_rank(sources->list.at[i].outline) : 0);

		status = check_target(merger, path, &inputs, err);
		free(path);
	}
	strtab_release(&inputs);
	return status;
}

static int open_and_check(struct merger *merger, const struct merge_options *options, size_t shares,
			  struct error *err)
{
	if (merger_open(merger, options, options->inputs, options->count, shares, err) < 0)
		return -1;
	return check_targets(merger, err);
}

static void pass_on_warnings(const struct sources *sources)
{
	vec_each(warning, &sources->warnings)
		say("note: %s", *warning);
	for (size_t i = 0; names_warning(sources->names, i); i++)
		say("note: %s", names_warning(sources->names, i));
}

static int merge_alone(const struct merge_options *options, struct error *err)
{
	struct merger merger;
	int status = open_and_check(&merger, options, 1, err) ?: merger_read(&merger, err) ?:
		     merger_write(&merger, options->output, NULL, err);

	if (status == 0)
		pass_on_warnings(merger.sources);
	merger_release(&merger);
	return status;
}

/* The ranks' files wait in the crew's folder until all are whole. */
static int write_rank(struct merger *merger, struct error *err)
{
	char *path = crew_path(merger->context, "rank", process_rank(merger->run->processes.at[0]));
	int status = merger_write(merger, path, NULL, err);

	free(path);
	return status;
}

static int publish_ranks(const struct crew *crew, struct error *err)
{
	DIR *dir = opendir(crew->folder);
	int status = dir ? 0 : error_errno(err, "%s", crew->folder);

	for (const struct dirent *entry; status == 0 && (entry = readdir(dir));) {
		char *path;

		if (!has_prefix(entry->d_name, "rank."))
			continue;
		path = rank_path(crew->options->output,
				 strtoll(entry->d_name + strlen("rank."), NULL, 10));
		if (renameat(dirfd(dir), entry->d_name, AT_FDCWD, path) < 0)
			status = error_errno(err, "cannot write %s", path);
		free(path);
	}
	if (dir)
		closedir(dir);
	return status;
}

static int merge_by_rank(const struct merge_options *options, struct error *err)
{
	struct merger merger = {.scratch = -1};
	struct crew crew;
	int status = crew_join(&crew, options, err)
			     ?: open_and_check(&merger, options, options->workers, err);

	merger.rank_done = write_rank;
	merger.context = &crew;
	status = status ?: merger_read(&merger, err);
	for (size_t worker = 1; status == 0 && !options->worker && worker < options->workers;
	     worker++) {
		char *report = crew_collect(&crew, worker, err);

		status = report ? 0 : -1;
		free(report);
	}
	if (status == 0 && !options->worker && (status = publish_ranks(&crew, err)) == 0)
		pass_on_warnings(merger.sources);
	merger_release(&merger);
	return crew_leave(&crew, status, "", err);
}

struct parts {
	VEC(char *) paths;
	VEC(struct extent) bodies;
};

/* Whether the parts hold whole ranks, in order, so that their totals add up and their bodies follow
 * on. */
static bool parts_follow_on(const struct sources *sources)
{
	if (sources->list.count != sources->found)
		return false;
	for (size_t i = 1; i < sources->list.count; i++) {
		const struct source_entry *source = &sources->list.at[i];

		if (source->order != i || (source->container != source[-1].container &&
					   process_same_rank(source->outline, source[-1].outline)))
			return false;
	}
	return true;
}

/* 1 if it has written the result without reading any process again. */
static int join_heads(struct merger *merger, struct parts *parts, struct error *err)
{
	struct sources *sources = merger->sources;
	int status = parts_follow_on(sources) ? 0 : -1;

	merger->run = run_new("", &(struct selection){0}, names_resolver(sources->names));
	for (size_t i = 0; status == 0 && i < sources->containers.count; i++)
		status = container_add_totals(sources->containers.at[i], merger->run, err);
	if (status < 0) {
		run_free(merger->run);
		merger->run = NULL;
		return 0;
	}
	sources_give_outlines(sources, merger->run);
	names_set_asked(sources->names, true);
	vec_each(body, &parts->bodies)
		*vec_add(&merger->body) = *body;
	status = merger_write_finished(merger, merger->options->output, NULL, err);
	return status ?: 1;
}

static int join_parts(struct crew *crew, struct parts *parts, const char *own_report,
		      struct error *err)
{
	const struct merge_options *options = crew->options;
	struct merger merger;
	int status;

	for (size_t worker = 0; worker < options->workers; worker++) {
		char *report = worker ? crew_collect(crew, worker, err) : xstrdup(own_report),
		     *rest;
		struct extent body = {0};

		if (!report)
			return -1;
		body.offset = strtoull(report, &rest, 10);
		body.length = strtoull(rest, NULL, 10);
		free(report);
		if (body.offset) {
			body.path = *vec_add(&parts->paths) = crew_path(crew, "part", worker);
			*vec_add(&parts->bodies) = body;
		}
	}
	if (!parts->paths.count)
		return error_set(err, "the inputs have no such rank");
	status = merger_open(&merger, options, parts->paths.at, parts->paths.count, 1, err) ?:
		 join_heads(&merger, parts, err) ?: merger_read(&merger, err) ?:
		 merger_write(&merger, options->output, NULL, err);
	merger_release(&merger);
	return MIN(status, 0);
}

static int merge_shared(const struct merge_options *options, struct error *err)
{
	struct merger merger = {.scratch = -1};
	struct parts parts = {0};
	struct extent body = {0};
	struct crew crew;
	int status = crew_join(&crew, options, err) ?: open_and_check(&merger, options, options->workers, err) ?:
		     merger_read(&merger, err);
	char *path = status ? NULL : crew_path(&crew, "part", options->worker), *report;

	if (status == 0 && merger.run)
		status = merger_write(&merger, path, &body, err);
	if (status == 0 && (!options->worker || merger.sources->shared_by_files))
		pass_on_warnings(merger.sources);
	merger_release(&merger);
	report = xformat("%" PRIu64 " %" PRIu64, body.offset, body.length);
	if (status == 0 && !options->worker)
		status = join_parts(&crew, &parts, report, err);
	vec_each(part, &parts.paths)
		free(*part);
	vec_release(&parts.paths);
	vec_release(&parts.bodies);
	status = crew_leave(&crew, status, report, err);
	free(report);
	free(path);
	return status;
}

int merge_inputs(const struct merge_options *options, struct error *err)
{
	bool by_rank = strchr(basename(options->output), '%'), reads_stdin = false;
	struct merge_options alone = *options;
	char *launch;
	int status;

	for (size_t i = 0; i < options->count; i++)
		reads_stdin |= !strcmp(options->inputs[i], "-");
	/* A summary's tables need all ranks in one place, and a launcher gives stdin to one
	 * process. */
	if (options->workers > 1 && !reads_stdin && (by_rank || !options->keep_tables))
		return by_rank ? merge_by_rank(options, err) : merge_shared(options, err);
	if (options->worker)
		return 0;
	alone.workers = 1;
	alone.launch = launch = xformat("%d %" PRId64, getpid(), clock_ns(CLOCK_REALTIME));
	status = by_rank ? merge_by_rank(&alone, err) : merge_alone(&alone, err);
	free(launch);
	return status;
}
