/* merged.c: the banner, the roster of processes and the closing line. */
#include "format/merged.h"

#include <inttypes.h>
#include <zlib.h>

#include "format/merged_totals.h"
#include "format/profile.h"

enum { MERGED_FORMAT = 1 };

static const enum record_kind outline_kinds[] = {RECORD_info, RECORD_figure, RECORD_warning};

static void write_record(struct strbuf *out, enum record_kind kind, const void *record)
{
	record_write(out, record_type(kind)->name, NONE, record_type(kind)->fields, record);
}

static void write_outline(const struct process *process, bool with_infos, struct strbuf *out)
{
	const struct figure *overhead = process_figure(process, "overhead_ns");

	record_write(out, "member", NONE, process_head_fields, &process->head);
	for (size_t i = 0; with_infos && i < process->infos.count; i++)
		write_record(out, RECORD_info, &process->infos.at[i]);
	if (overhead)
		write_record(out, RECORD_figure, overhead);
	vec_each(warning, &process->warnings)
		write_record(out, RECORD_warning, warning);
	if (process->cut)
		strbuf_add(out, "cut\n");
}

void merged_write_head(const struct run *run, const char *tables, struct strbuf *out)
{
	format_write_banner(out, "merged", MERGED_FORMAT);
	if (tables)
		strbuf_add(out, "summary\n");
	vec_each(process, &run->processes)
		write_outline(*process, process_same_rank(*process, run->processes.at[0]), out);
	strbuf_format(out, "totals\t%zu\n", run->processes.count);
	merged_write_totals(run, tables, out);
}

char *merged_closing_line(struct process *const *processes, size_t count)
{
	struct strbuf text = {0};
	uLong checksum;

	for (size_t i = 0; i < count; i++)
		record_write(&text, "member", NONE, process_head_fields, &processes[i]->head);
	checksum = crc32_z(0, (const Bytef *)strbuf_text(&text), text.length);
	strbuf_release(&text);
	return xformat("hpcprof end %zu %08lx\n", count, checksum);
}

static void add_little_endian(struct strbuf *out, uint32_t value, int bytes)
{
	for (; bytes--; value >>= 8)
		strbuf_char(out, (char)value);
}

void merged_closing_gzip(const char *line, struct strbuf *out)
{
	static const char header_and_stored_block[] = {0x1f, (char)0x8b, 8, 0, 0, 0, 0, 0, 0, 3, 1};
	uint32_t length = strlen(line);

	strbuf_bytes(out, header_and_stored_block, sizeof(header_and_stored_block));
	add_little_endian(out, length, 2);
	add_little_endian(out, ~length, 2);
	strbuf_add(out, line);
	add_little_endian(out, crc32(0, (const Bytef *)line, length), 4);
	add_little_endian(out, length, 4);
}

int merged_next_line(struct lines *lines, char **kind, char **fields, struct error *err)
{
	int status = lines_next_filled(lines, kind, err);

	if (status < 0)
		return -1;
	if (!status || lines->unterminated)
		return lines_fail(lines, err,
				  "the file is cut within its head, before any process");
	*fields = strchrnul(*kind, '\t');
	if (**fields)
		*(*fields)++ = '\0';
	return 0;
}

static int read_roster_line(struct lines *lines, const char *kind, char *fields,
			    struct roster *roster, struct error *err)
{
	struct process *process =
		roster->outlines.count ? roster->outlines.at[roster->outlines.count - 1] : NULL;

	if (!strcmp(kind, "member")) {
		process = *vec_add(&roster->outlines) = process_new();
		return record_read(lines, fields, process_head_fields, &process->head, process,
				   err);
	}
	if (!strcmp(kind, process ? "cut" : "summary")) {
		*(process ? &process->cut : &roster->is_summary) = true;
		return 0;
	}
	for (size_t i = 0; process && i < COUNT_OF(outline_kinds); i++) {
		const struct record_type *type = record_type(outline_kinds[i]);

		if (!strcmp(kind, type->name))
			return record_read(lines, fields, type->fields,
					   vec_add_bytes(process_records(process, outline_kinds[i]),
							 type->size),
					   process, err);
	}
	return lines_fail(lines, err, "expected a record of the roster, got '%.60s'", kind);
}

static int check_roster(const struct lines *lines, const char *count, const struct roster *roster,
			struct error *err)
{
	if (roster->outlines.count && strtoull(count, NULL, 10) == roster->outlines.count)
		return 0;
	return lines_fail(lines, err, "the roster counts %.20s processes, but lists %zu", count,
			  roster->outlines.count);
}

int merged_read_roster(struct lines *lines, struct roster *roster, struct error *err)
{
	char *kind, *fields;

	*roster = (struct roster){0};
	if (format_read_banner(lines, "merged", MERGED_FORMAT, err) < 0)
		return -1;
	while (merged_next_line(lines, &kind, &fields, err) == 0) {
		if (!strcmp(kind, "totals"))
			return check_roster(lines, fields, roster, err);
		if (read_roster_line(lines, kind, fields, roster, err) < 0)
			break;
	}
	return -1;
}

void roster_release(struct roster *roster)
{
	vec_each(outline, &roster->outlines)
		process_free(*outline);
	vec_release(&roster->outlines);
}
