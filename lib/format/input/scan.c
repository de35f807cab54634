/* scan.c: finds the processes in each file, reading as little of it as will do. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/parallel.h"
#include "format/input/sources.h"
#include "format/merged.h"
#include "format/profile.h"
#include "format/section.h"
#include "symbols/names.h"

/* What one file holds. */
struct finding {
	const struct input_file *file;
	struct lines lines;
	VEC(struct source_entry) sources;
	VEC(struct container *) containers;
	VEC(struct names_text {
		struct strbuf text;
		uint64_t line;
	}) names;
	struct foreign_file foreign;
	size_t lost; /* processes, to a cut */
};

static void finding_free(void *result)
{
	struct finding *finding = result;

	lines_close(&finding->lines);
	vec_each(source, &finding->sources)
		process_free(source->outline);
	vec_each(container, &finding->containers)
		free(*container);
	vec_each(names, &finding->names)
		strbuf_release(&names->text);
	import_identity_release(&finding->foreign.identity);
	vec_release(&finding->sources);
	vec_release(&finding->containers);
	vec_release(&finding->names);
	free(finding);
}

static bool has_bare_return(const struct lines *lines)
{
	const char *end = lines->next + strcspn(lines->next, "\r\n");

	return *end == '\r' && end[1] && end[1] != '\n' && end[1] != '\r';
}

static int refuse_bare_returns(const struct lines *lines, struct error *err)
{
	return error_set(err, "%s: its lines end in CR alone; convert it with tr '\\r' '\\n'",
			 lines->name);
}

static int scan_foreign(struct finding *finding, struct error *err)
{
	struct lines *lines = &finding->lines;
	long held = lines->end - lines->next;
	const struct importer *importer = importer_find(lines->name, lines->next, held);

	if (!importer || importer->last_resort) {
		if ((held = lines_peek(lines, IMPORT_PEEK_BYTES, err)) < 0)
			return -1;
		importer = importer_find(lines->name, lines->next, held);
	}
	if (has_bare_return(lines))
		return refuse_bare_returns(lines, err);
	if (has_prefix(lines->next, "\033["))
		return error_set(err, "%s: it holds a terminal's colour codes", lines->name);
	finding->foreign = (struct foreign_file){*finding->file, importer, !held};
	if (importer)
		return importer->identify(lines, &finding->foreign.identity, err);
	if (has_prefix(lines->next, "PERFILE"))
		return error_set(err,
				 "%s: this is perf's binary file; use 'perf script -i FILE | "
				 "hpcprof report -'",
				 lines->name);
	return error_set(err, "%s: %s", lines->name,
			 !held && !lines->cut ? "the file is empty"
			 : !memchr(lines->next, '\n', held) && lines->cut
				 ? "the file is cut within its first line"
				 : "not a file of hpcprof or of a tool that it knows");
}

static int scan_names(struct finding *finding, struct error *err)
{
	struct names_text *names = vec_add(&finding->names);

	names->line = finding->lines.number;
	return section_pass(&finding->lines, &names->text, err);
}

static int scan_profile(struct finding *finding, struct error *err)
{
	struct lines *lines = &finding->lines;
	struct source_entry source = {
		.file = *finding->file, .offset = lines_tell(lines), .line = lines->number};

	if (!(source.outline = profile_read_head(lines, err)))
		return -1;
	*vec_add(&finding->sources) = source;
	return 0;
}

/* Looks at the file's last bytes, so that a large file need not be read to know it whole. */
static bool ends_with(const struct finding *finding, const char *line)
{
	struct strbuf expected = {0};
	char tail[128];
	struct stat status;
	int fd = open(finding->file->path, O_RDONLY | O_CLOEXEC);
	bool same;

	if (finding->lines.compressed)
		merged_closing_gzip(line, &expected);
	else
		strbuf_add(&expected, line);
	same = fd >= 0 && fstat(fd, &status) == 0 &&
	       pread(fd, tail, expected.length, status.st_size - (off_t)expected.length) ==
		       (ssize_t)expected.length &&
	       !memcmp(tail, expected.data, expected.length);
	if (fd >= 0)
		close(fd);
	strbuf_release(&expected);
	return same;
}

/* Goes to the end of a merged file, and finds whether it was cut and how many profiles it has. */
static int count_profiles(struct lines *lines, struct container *container, const char *closing,
			  struct error *err)
{
	int section;

	container->count = 0;
	while ((section = section_peek(lines, err)) == SECTION_PROFILE ||
	       section == SECTION_TIMELINE) {
		uint64_t first_line = lines->number;

		if (section_pass(lines, NULL, err) < 0)
			return -1;
		container->count += section == SECTION_PROFILE && lines->number - first_line >= 2;
	}
	container->cut = section != SECTION_END || lines->cut ||
			 (size_t)(lines->end - lines->next) < strlen(closing) - 1;
	return section == SECTION_END ? section_pass(lines, NULL, err) : MIN(section, 0);
}

/* 1 if nothing follows it. */
static int scan_merged_body(struct finding *finding, struct container *container,
			    const struct roster *roster, const char *closing, struct error *err)
{
	struct lines *lines = &finding->lines;
	int section;

	if (section_pass(lines, NULL, err) < 0 || (section = section_peek(lines, err)) < 0 ||
	    (section == SECTION_NAMES && scan_names(finding, err) < 0))
		return -1;
	if (!finding->file->set_aside && ends_with(finding, closing))
		return 1;
	if (count_profiles(lines, container, closing, err) < 0)
		return -1;
	if (container->is_summary)
		container->count = container->cut ? 0 : roster->outlines.count;
	if (container->cut && !container->count)
		return lines_fail(lines, err,
				  "the file is cut within its head, before any process");
	if (container->count > roster->outlines.count ||
	    (!container->cut && container->count < roster->outlines.count))
		return lines_fail(lines, err, "the head lists %zu processes, but the file has %zu",
				  roster->outlines.count, container->count);
	return 0;
}

static int scan_merged(struct finding *finding, struct error *err)
{
	struct container *container = *vec_add(&finding->containers) =
		xcalloc(1, sizeof(*container));
	struct roster roster;
	int status;

	container->file = *finding->file;
	container->offset = lines_tell(&finding->lines);
	container->line = finding->lines.number;
	status = merged_read_roster(&finding->lines, &roster, err);
	container->totals_offset = lines_tell(&finding->lines);
	container->totals_line = finding->lines.number;
	container->count = roster.outlines.count;
	container->is_summary = roster.is_summary;
	if (status == 0) {
		char *closing = merged_closing_line(roster.outlines.at, roster.outlines.count);

		status = scan_merged_body(finding, container, &roster, closing, err);
		free(closing);
	}
	for (size_t i = 0; status >= 0 && i < container->count; i++) {
		roster.outlines.at[i]->cut |= container->cut && i + 1 == container->count;
		*vec_add(&finding->sources) =
			(struct source_entry){roster.outlines.at[i], *finding->file,
					      .container = container, .position = i};
		roster.outlines.at[i] = NULL;
	}
	finding->lost += roster.outlines.count - container->count;
	roster_release(&roster);
	return status;
}

/* 1 if the rest of the file need not be read. */
static int scan_section(struct finding *finding, enum section section, struct error *err)
{
	struct lines *lines = &finding->lines;

	if (section == SECTION_MERGED)
		return scan_merged(finding, err);
	if (section == SECTION_NAMES)
		return scan_names(finding, err);
	if (section == SECTION_TIMELINE)
		return section_pass(lines, NULL, err);
	if (scan_profile(finding, err) < 0)
		return -1;
	return finding->file->set_aside ? section_pass(lines, NULL, err) : 1;
}

/* perf's samples of hpcprof itself begin with its name too. */
static bool is_perf_sample(const struct lines *lines)
{
	return memchr(lines->next, ':', strcspn(lines->next, "\n"));
}

static int scan(struct finding *finding, struct error *err)
{
	int section, status = 0;

	if (input_file_open(finding->file, &finding->lines, err) < 0 ||
	    (section = section_peek(&finding->lines, err)) < 0)
		return -1;
	if (section != SECTION_FOREIGN && has_bare_return(&finding->lines))
		return refuse_bare_returns(&finding->lines, err);
	if (section == SECTION_NONE && finding->lines.next < finding->lines.end)
		return error_set(err, "%s: the file is cut within its first line",
				 finding->file->name);
	if (section == SECTION_FOREIGN || section == SECTION_NONE ||
	    (section == SECTION_OTHER && is_perf_sample(&finding->lines)))
		return scan_foreign(finding, err);
	while (section > SECTION_NONE && (status = scan_section(finding, section, err)) == 0)
		section = section_peek(&finding->lines, err);
	return MIN(section, status) < 0 ? -1 : 0;
}

static int scan_file(void *context, size_t index, void **result, struct error *err)
{
	struct finding *finding = xcalloc(1, sizeof(*finding));

	finding->file = &((struct sources *)context)->files.at[index];
	if (scan(finding, err) < 0) {
		finding_free(finding);
		return -1;
	}
	lines_close(&finding->lines);
	*result = finding;
	return 0;
}

static int add_names(struct sources *sources, const struct finding *finding, struct error *err)
{
	const struct input_file *file = finding->file;
	int status = 0;

	vec_each(names, &finding->names) {
		struct lines lines;

		lines_open_memory(&lines, file->name, names->text.data, names->text.length);
		lines.number = names->line;
		status = status ?: names_read(sources->names, &lines, err);
		lines_close(&lines);
	}
	if (status == 0 && finding->sources.count && !finding->containers.count &&
	    !file->set_aside) {
		const char *name = basename(file->path);
		char *folder = xformat("%.*s", (int)MAX(name - file->path - 1, 1),
				       name > file->path ? file->path : ".");

		status = names_add_folder(sources->names, folder, err);
		free(folder);
	}
	return status;
}

static int add_finding(void *context, size_t index, void *result, struct error *err)
{
	struct sources *sources = context;
	struct finding *finding = result;
	int status = add_names(sources, finding, err);

	(void)index;
	vec_each(source, &finding->sources)
		*vec_add(&sources->list) = *source;
	vec_each(container, &finding->containers)
		*vec_add(&sources->containers) = *container;
	if (finding->foreign.importer)
		*vec_add(&sources->foreign) = finding->foreign;
	if (finding->lost)
		*vec_add(&sources->warnings) = arena_format(
			&sources->arena, "%s is cut short, and has lost %zu of its processes",
			finding->file->name, finding->lost);
	finding->sources.count = finding->containers.count = 0;
	finding->foreign = (struct foreign_file){0};
	finding_free(finding);
	return status;
}

int sources_scan_files(struct sources *sources, struct error *err)
{
	if (parallel_run(&(struct parallel_job){sources->files.count, sources, scan_file,
						add_finding, finding_free, "opening"},
			 err) < 0)
		return -1;
	if (sources->list.count || sources->foreign.count || !sources->files.count)
		return 0;
	return error_set(err, "%s holds names or a timeline, but no profile; name the run's folder",
			 sources->files.at->name);
}
