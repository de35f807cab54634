/* names_file.c: the names as text. formats/names.md is the specification. */
#include "format/profile.h"
#include "symbols/names_store.h"

enum { NAMES_FORMAT = 1 };

/* The fields of every kind of line. */
struct line {
	const char *text, *symbol;
	uint64_t number, address, function, file, source_line, flags, inner;
};

enum line_kind { LINE_AT, LINE_FUNCTION, LINE_FILE, LINE_BINARY, LINE_END, LINE_KINDS };

/* clang-format off */
#define LINE_FIELD(kind, name, member) {FIELD_##kind, name, offsetof(struct line, member)}
static const struct {
	const char *name;
	struct field fields[8];
} line_kinds[LINE_KINDS] = {
	[LINE_AT] = {"at", {
		LINE_FIELD(HEX, "address", address), LINE_FIELD(COUNT, "function", function),
		LINE_FIELD(COUNT, "file", file), LINE_FIELD(COUNT, "line", source_line), {FIELD_OPTIONAL},
		LINE_FIELD(COUNT, "flags", flags), LINE_FIELD(COUNT, "inner", inner)}},
	[LINE_FUNCTION] = {"function", {
		LINE_FIELD(COUNT, "number", number), LINE_FIELD(TEXT, "name", text), {FIELD_OPTIONAL},
		LINE_FIELD(TEXT, "symbol", symbol)}},
	[LINE_FILE] = {"file", {LINE_FIELD(COUNT, "number", number), LINE_FIELD(TEXT, "path", text)}},
	[LINE_BINARY] = {"binary", {LINE_FIELD(TEXT, "id", text)}},
	[LINE_END] = {"end", {LINE_FIELD(COUNT, "records", number)}},
};
/* clang-format on */

struct writer {
	struct strbuf *out;
	size_t records;
	struct strtab functions, files; /* of the current binary */
};

static void write_line(struct writer *writer, enum line_kind kind, struct line line)
{
	record_write(writer->out, line_kinds[kind].name, NONE, line_kinds[kind].fields, &line);
	writer->records++;
}

/* Numbers interned strings by their pointers, and writes their line on first sight. */
static uint32_t define(struct writer *writer, enum line_kind kind, const char *text,
		       const char *symbol)
{
	struct strtab *known = kind == LINE_FILE ? &writer->files : &writer->functions;
	const char *key[] = {text, symbol};
	size_t count = known->strings.count;
	uint32_t number = strtab_intern(known, key, sizeof(key));

	if (number == count)
		write_line(writer, kind, (struct line){text, symbol, number});
	return number;
}

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(((const struct named_address *)a)->address,
		       ((const struct named_address *)b)->address);
}

static void write_binary(struct writer *writer, const struct named_binary *named)
{
	VEC(struct named_address) asked = {0};

	vec_each(entry, &named->addresses)
		if (entry->was_asked)
			*vec_add(&asked) = *entry;
	vec_sort(&asked, compare_addresses);
	if (asked.count)
		write_line(writer, LINE_BINARY, (struct line){named->id});
	vec_each(entry, &asked) {
		for (size_t i = 0; i < entry->frame_count; i++) {
			const struct source_frame *frame =
				&named->frames.at[entry->first_frame + i];
			struct line line = {.address = entry->address,
					    .source_line = frame->line,
					    .flags = frame->flags,
					    .inner = entry->frame_count - 1 - i};

			line.function = define(writer, LINE_FUNCTION, frame->name, frame->symbol);
			line.file = define(writer, LINE_FILE, frame->file, NULL);
			write_line(writer, LINE_AT, line);
		}
	}
	vec_release(&asked);
	strtab_release(&writer->functions);
	strtab_release(&writer->files);
}

static int compare_ids(const void *a, const void *b)
{
	return strcmp((*(struct named_binary *const *)a)->id,
		      (*(struct named_binary *const *)b)->id);
}

void names_write(const struct names *names, struct strbuf *out)
{
	struct writer writer = {out};
	VEC(struct named_binary *) sorted = {0};

	vec_each(named, &names->binaries)
		*vec_add(&sorted) = *named;
	vec_sort(&sorted, compare_ids);
	format_write_banner(out, "names", NAMES_FORMAT);
	vec_each(named, &sorted)
		write_binary(&writer, *named);
	write_line(&writer, LINE_END, (struct line){.number = writer.records});
	vec_release(&sorted);
}

void names_set_asked(struct names *names, bool asked)
{
	vec_each(named, &names->binaries)
		vec_each(entry, &(*named)->addresses)
			entry->was_asked = asked;
}

struct reader {
	struct names *names;
	struct lines *lines;
	struct process *strings; /* only its arena is used */
	size_t records;
	struct named_binary *named;
	VEC(struct line) functions, files;
	VEC(struct source_frame) frames; /* of an address whose last line is still to come */
	struct line previous_at;
};

static int take_at(struct reader *reader, const struct line *line, struct error *err)
{
	if (line->function >= reader->functions.count || line->file >= reader->files.count)
		return lines_fail(reader->lines, err,
				  "expected the numbers of an earlier function and file");
	if (reader->frames.count && (line->address != reader->previous_at.address ||
				     line->inner + 1 != reader->previous_at.inner))
		return lines_fail(reader->lines, err,
				  "expected a function inlined at the previous line's address");

	const struct line *function = &reader->functions.at[line->function];

	*vec_add(&reader->frames) = (struct source_frame){function->text, function->symbol,
							  reader->files.at[line->file].text,
							  line->source_line, line->flags};
	reader->previous_at = *line;
	if (!line->inner) {
		named_binary_store(reader->named, line->address, reader->frames.at,
				   reader->frames.count);
		reader->frames.count = 0;
	}
	return 0;
}

static int take_line(struct reader *reader, enum line_kind kind, const struct line *line,
		     struct error *err)
{
	__auto_type defined = kind == LINE_FILE ? &reader->files : &reader->functions;

	if (kind == LINE_AT)
		return take_at(reader, line, err);
	if (kind == LINE_END && line->number != reader->records)
		return lines_fail(reader->lines, err,
				  "the closing line counts %zu records, but there are %zu",
				  (size_t)line->number, reader->records);
	if (kind == LINE_END || kind == LINE_BINARY) {
		if (reader->frames.count)
			return lines_fail(reader->lines, err,
					  "expected a further inlined function");
		if (kind == LINE_BINARY)
			reader->named = names_binary(reader->names, line->text);
		reader->functions.count = reader->files.count = 0;
		return 0;
	}
	if (!reader->named)
		return lines_fail(reader->lines, err, "expected a binary record first");
	if (line->number != defined->count)
		return lines_fail(reader->lines, err, "expected %s number %zu",
				  line_kinds[kind].name, defined->count);
	*vec_add(defined) = *line;
	return 0;
}

/* Returns 1 after the closing line. */
static int read_line(struct reader *reader, char *text, struct error *err)
{
	size_t length = strcspn(text, "\t");
	struct line line = {0};

	for (enum line_kind kind = 0; text[length] && kind < LINE_KINDS; kind++) {
		if (strncmp(text, line_kinds[kind].name, length) != 0 ||
		    line_kinds[kind].name[length])
			continue;
		if (record_read(reader->lines, text + length + 1, line_kinds[kind].fields, &line,
				reader->strings, err) < 0 ||
		    take_line(reader, kind, &line, err) < 0)
			return -1;
		reader->records++;
		return kind == LINE_END;
	}
	return lines_fail(reader->lines, err, "expected a kind of record and a tab, got '%.60s'",
			  text);
}

int names_read(struct names *names, struct lines *lines, struct error *err)
{
	if (format_read_banner(lines, "names", NAMES_FORMAT, err) < 0)
		return -1;

	struct reader reader = {names, lines, process_new()};
	int status = 0, more;
	size_t length;
	char *text;

	while (status == 0 && (more = lines_next(lines, &text, &length, err)) != 0) {
		if (more < 0)
			status = -1;
		else if (lines->cut && lines->next == lines->end)
			status =
				has_prefix(text, "end\t"); /* any other line may have lost digits */
		else if (strspn(text, " \t") < length)
			status = read_line(&reader, text, err);
	}
	if (status == 0) {
		char *warning =
			xformat("%s is cut short, so some names may be missing", lines->name);

		strtab_string(&names->warnings, warning);
		free(warning);
	}
	vec_release(&reader.functions);
	vec_release(&reader.files);
	vec_release(&reader.frames);
	process_free(reader.strings);
	return MIN(status, 0);
}
