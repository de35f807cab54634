#include "format/profile.h"

#include <stdio.h>

#include "base/output.h"
#include "format/profile_bulk.h"

enum { PROFILE_FORMAT = 1 };

void format_write_banner(struct strbuf *out, const char *kind, unsigned format)
{
	strbuf_format(out, "hpcprof %s %u %s\n", kind, format, HPCPROF_RELEASE);
}

int format_read_banner(struct lines *lines, const char *kind, unsigned newest, struct error *err)
{
	char *line, its_kind[32], its_format[10], its_release[32];
	int status = lines_next_filled(lines, &line, err);

	if (status <= 0)
		return status < 0 ? -1 : error_set(err, "%s: the file is empty", lines->name);
	if (sscanf(line, "hpcprof %31s %9[0-9] %31s", its_kind, its_format, its_release) != 3)
		return lines_fail(lines, err, "expected 'hpcprof %s FORMAT RELEASE', got '%.60s'",
				  kind, line);
	if (strcmp(its_kind, kind) != 0)
		return lines_fail(lines, err, "this is a %s file, not a %s file", its_kind, kind);
	unsigned long format = strtoul(its_format, NULL, 10);

	if (format < 1 || format > newest)
		return lines_fail(
			lines, err,
			"%s format %lu, written by hpcprof %s, is unknown to this hpcprof %s, "
			"which reads up to format %u; use the newer release",
			kind, format, its_release, HPCPROF_RELEASE, newest);
	return 0;
}

/* clang-format off */
#define HEAD(kind, name) {kind, #name, offsetof(struct process_head, name)}
/* clang-format on */

const struct field process_head_fields[] = {
	HEAD(FIELD_TEXT, job),
	HEAD(FIELD_COUNT, repeat),
	HEAD(FIELD_TEXT, world),
	HEAD(FIELD_INTEGER, rank),
	HEAD(FIELD_INTEGER, ranks),
	HEAD(FIELD_TEXT, host),
	HEAD(FIELD_INTEGER, pid),
	HEAD(FIELD_INTEGER, start_unix_ns),
	HEAD(FIELD_TEXT, program),
	HEAD(FIELD_COUNT, uses_mpi),
	{FIELD_WORD, "state", offsetof(struct process_head, state), process_state_words},
	HEAD(FIELD_INTEGER, wall_ns),
	HEAD(FIELD_INTEGER, cpu_ns),
	{FIELD_END},
};

/* `file` is NULL, or owns `out` and takes the text as it gathers. */
static void write_lines(const struct process *process, struct strbuf *out, struct output *file)
{
	size_t records = 0;

	format_write_banner(out, "profile", PROFILE_FORMAT);
	record_write(out, "process", NONE, process_head_fields, &process->head);
	for (enum record_kind kind = 0; kind < RECORD_KINDS; kind++) {
		const struct record_type *type = record_type(kind);
		const struct record_array *array = process_records(process, kind);

		for (uint32_t id = 0; id < array->count; id++) {
			record_write(out, type->name, type->numbered ? id : NONE, type->fields,
				     array->at + id * type->size);
			if (file)
				output_flush(file);
		}
		records += array->count;
	}
	strbuf_format(out, "end\t%zu%s\n", records, process->cut ? "\tcut" : "");
}

void profile_write(const struct process *process, struct strbuf *out)
{
	write_lines(process, out, NULL);
}

int profile_save(const struct process *process, const char *path, struct error *err)
{
	struct output file;

	if (output_open(&file, path, err) < 0)
		return -1;
	write_lines(process, &file.text, &file);
	return output_commit(&file, err);
}

/* If the line is of that kind, returns its fields. */
static char *fields_of(char *line, const char *kind)
{
	while (*kind && *kind == *line)
		kind++, line++;
	return !*kind && *line == '\t' ? line + 1 : NULL;
}

/* A last line without a line end may have lost digits. */
static bool is_cut_line(const struct lines *lines)
{
	return lines->cut && lines->next == lines->end;
}

static int read_head(struct lines *lines, struct process *process, struct error *err)
{
	char *line, *fields;

	if (format_read_banner(lines, "profile", PROFILE_FORMAT, err) < 0)
		return -1;
	int status = lines_next_filled(lines, &line, err);

	if (status < 0)
		return -1;
	if (!status || is_cut_line(lines))
		return lines_fail(lines, err, "the file is cut before its first record ends");
	if (!(fields = fields_of(line, "process")))
		return lines_fail(lines, err, "expected a process record, got '%.60s'", line);
	return record_read(lines, fields, process_head_fields, &process->head, process, err);
}

struct process *profile_read_head(struct lines *lines, struct error *err)
{
	struct process *process = process_new();

	if (read_head(lines, process, err) == 0)
		return process;
	process_free(process);
	return NULL;
}

/* Only a path's parent and a frame's module may be missing: the rest is followed without checks. */
static bool lacks_reference(enum record_kind kind, const void *record)
{
	const struct cost *cost = record;
	const struct inclusive *inclusive = record;

	switch (kind) {
	case RECORD_path:
		return ((const struct path *)record)->frame == NONE;
	case RECORD_cost:
		return cost->thread == NONE || cost->metric == NONE || cost->path == NONE;
	case RECORD_inclusive:
		return inclusive->metric == NONE || inclusive->frame == NONE;
	default:
		return false;
	}
}

static int read_record(struct lines *lines, char *text, enum record_kind kind,
		       struct process *process, struct error *err)
{
	const struct record_type *type = record_type(kind);
	struct record_array *array = process_records(process, kind);

	if (type->numbered) {
		char *end = text;
		size_t id = 0;

		while (*end >= '0' && *end <= '9' && id <= array->count)
			id = id * 10 + (size_t)(*end++ - '0');
		if (end == text || *end != '\t' || id != array->count)
			return lines_fail(lines, err, "expected %s number %zu, got '%.*s'",
					  type->name, array->count,
					  (int)MIN(strcspn(text, "\t"), 60), text);
		text = end + 1;
	}
	void *record = vec_add_bytes(array, type->size);

	/* Not yet counted, so that it cannot refer to itself. */
	array->count--;
	if (record_read(lines, text, type->fields, record, process, err) < 0)
		return -1;
	if (lacks_reference(kind, record))
		return lines_fail(lines, err, "expected a number in place of '-'");
	array->count++;
	return 0;
}

static int read_closing(struct lines *lines, const char *text, size_t records,
			struct process *process, struct error *err)
{
	char *end;

	if (strtoull(text, &end, 10) == records && end > text) {
		process->cut = has_prefix(end, "\tcut");
		return 0;
	}
	process->cut = is_cut_line(lines);
	return process->cut ? 0
			    : lines_fail(lines, err,
					 "the closing line counts %.20s records, but there are %zu",
					 text, records);
}

static int read_records(struct lines *lines, struct process *process, struct error *err)
{
	enum record_kind kind = 0;
	char *line, *fields;
	int status;

	for (size_t records = 0; (status = lines_next_filled(lines, &line, err)) > 0; records++) {
		if ((fields = fields_of(line, "end")))
			return read_closing(lines, fields, records, process, err);
		if (is_cut_line(lines))
			break;
		/* Records of a kind stand together, so the last kind is the best guess. */
		for (size_t tried = 0; !(fields = fields_of(line, record_type(kind)->name));
		     kind = (kind + 1) % RECORD_KINDS)
			if (++tried == RECORD_KINDS)
				return lines_fail(
					lines, err,
					"expected a kind of record and a tab, got '%.60s'", line);
		if (read_record(lines, fields, kind, process, err) < 0)
			return -1;
		records += profile_read_bulk(lines, process);
	}
	process->cut = true;
	return status < 0 ? -1 : 0;
}

struct process *profile_read(struct lines *lines, struct error *err)
{
	struct process *process = profile_read_head(lines, err);

	if (process && read_records(lines, process, err) < 0) {
		process_free(process);
		return NULL;
	}
	return process;
}
