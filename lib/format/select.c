/* select.c: reads selection files. */
#include "format/select.h"

#include <ctype.h>
#include <strings.h>

enum { MOST_NOTES = 4 };

const char *const select_list_names[SELECT_LISTS] = {"EXCLUDE_LIST", "INCLUDE_LIST",
						     "FILE_EXCLUDE_LIST", "FILE_INCLUDE_LIST"};

struct parser {
	struct select *select;
	struct lines *lines;
	struct error *err;
	const char *section; /* NULL between sections */
	uint64_t section_line, first_stray_line;
	enum select_list list; /* SELECT_LISTS in a section that is not supported */
	bool has_section;
};

/* Text that was copied from a web page has no-break spaces. */
static char *trim(char *text)
{
	for (char *at; (at = strstr(text, "\xc2\xa0"));)
		at[0] = at[1] = ' ';
	while (isspace((unsigned char)*text))
		text++;
	for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
		*--end = '\0';
	return text;
}

/* A function may be called begin_step or END_RUN, so only its suffix makes a keyword. */
static const char *keyword_section(const char *line, const char *prefix)
{
	const char *section = line + strlen(prefix), *suffix = strrchr(line, '_');

	if (strncasecmp(line, prefix, strlen(prefix)) != 0 || strpbrk(line, " \t#?*"))
		return NULL;
	for (size_t list = 0; list < SELECT_LISTS; list++)
		if (!strcasecmp(section, select_list_names[list]))
			return select_list_names[list];
	if (!strcasecmp(section, "INSTRUMENT_SECTION"))
		return "INSTRUMENT_SECTION";
	return suffix > section && (!strcmp(suffix, "_LIST") || !strcmp(suffix, "_SECTION"))
		       ? section
		       : NULL;
}

static void begin_section(struct parser *parser, const char *section)
{
	struct select *select = parser->select;

	parser->section = arena_string(&select->arena, section);
	parser->section_line = parser->lines->number;
	parser->has_section = true;
	for (parser->list = 0; parser->list < SELECT_LISTS; parser->list++)
		if (!strcmp(section, select_list_names[parser->list]))
			return;
	if (select->notes.count < MOST_NOTES)
		*vec_add(&select->notes) = arena_format(
			&select->arena, "%s:%llu: BEGIN_%s is not supported, and was skipped%s",
			select->name, (unsigned long long)parser->section_line, section,
			strcmp(section, "INSTRUMENT_SECTION") != 0
				? ""
				: "; mark loops and phases as regions with hpcprof.h");
}

/* TAU's source instrumentation knows a function as "void swap(int *, int *) C". */
static void read_declaration(struct select_pattern *pattern, struct arena *arena)
{
	const char *open = strchr(pattern->text, '('), *name = pattern->text;
	int depth = 0;

	if (!open)
		return;
	while (open > name && open[-1] == ' ')
		open--;
	for (const char *at = name; at < open; at++) {
		depth += (*at == '<') - (*at == '>');
		if (!depth && strchr(" *&", *at))
			name = at + 1;
	}

	char *signature = arena_string(arena, name), *end = signature;

	if (has_suffix(signature, " C"))
		signature[strlen(signature) - 2] = '\0';
	for (const char *at = signature; *at; at++)
		if (*at != ' ')
			*end++ = *at;
	*end = '\0';
	if (has_suffix(signature, "(void)"))
		memcpy(end - strlen("void)"), ")", sizeof(")"));
	/* With no name of its own it would match functions by their parameters alone. */
	if (name + strspn(name, "#?") < open) {
		pattern->signature = signature;
		pattern->bare_name = arena_copy(arena, name, open - name);
	}
}

static int add_pattern(struct parser *parser, char *text)
{
	struct select *select = parser->select;

	if (*text == '"') {
		char *end = strchr(++text, '"');

		if (!end)
			return lines_fail(parser->lines, parser->err,
					  "the closing quote is missing");
		*end = '\0';
		text = trim(text);
	}
	if (select->patterns.count == SELECT_PATTERN_LIMIT)
		return lines_fail(parser->lines, parser->err, "more than %d patterns",
				  SELECT_PATTERN_LIMIT);

	struct select_pattern *pattern = vec_add(&select->patterns);

	pattern->list = parser->list;
	pattern->text = arena_string(&select->arena, text);
	pattern->line = parser->lines->number;
	select->has_list[parser->list] = true;
	if (parser->list == SELECT_EXCLUDE || parser->list == SELECT_INCLUDE)
		read_declaration(pattern, &select->arena);
	return 0;
}

static int check_bytes(const struct parser *parser, const char *line, size_t length)
{
	if (length > SELECT_LINE_LIMIT_BYTES)
		return lines_fail(parser->lines, parser->err, "the line is longer than %d bytes",
				  SELECT_LINE_LIMIT_BYTES);
	if (memchr(line, '\0', length))
		return lines_fail(parser->lines, parser->err,
				  "a NUL byte: this is UTF-16 or not text; save it as UTF-8");
	if (strcspn(line, "\r") + strspn(line + strcspn(line, "\r"), "\r \t") < length)
		return lines_fail(parser->lines, parser->err,
				  "lines end in CR alone; save the file with LF or CRLF");
	return 0;
}

/* TAU has no comments at the end of a line, but after a keyword they can mean nothing else. */
static void drop_comment_after_keyword(char *line)
{
	size_t length = strcspn(line, " \t");
	char separator = line[length];

	if (line[length + strspn(line + length, " \t")] != '#')
		return;
	line[length] = '\0';
	if (!keyword_section(line, "BEGIN_") && !keyword_section(line, "END_"))
		line[length] = separator;
}

static int read_line(struct parser *parser, char *line)
{
	drop_comment_after_keyword(line);

	const char *begins = keyword_section(line, "BEGIN_"), *ends = keyword_section(line, "END_");

	if (parser->section && (begins || (ends && strcmp(ends, parser->section) != 0)))
		return lines_fail(parser->lines, parser->err,
				  "expected END_%s for the section of line %llu, got %s",
				  parser->section, (unsigned long long)parser->section_line, line);
	if (ends && !parser->section)
		return lines_fail(parser->lines, parser->err, "%s has no BEGIN_%s before it", line,
				  ends);
	if (begins)
		begin_section(parser, begins);
	else if (ends)
		parser->section = NULL;
	else if (parser->section && parser->list != SELECT_LISTS)
		return add_pattern(parser, line);
	else if (!parser->section && !parser->first_stray_line)
		parser->first_stray_line = parser->lines->number;
	return 0;
}

int select_read(struct select *select, struct lines *lines, struct error *err)
{
	struct parser parser = {select, lines, err};
	char *line;
	size_t length;
	int status;

	*select = (struct select){0};
	select->name = arena_string(&select->arena, lines->name);
	while ((status = lines_next(lines, &line, &length, err)) > 0) {
		if (check_bytes(&parser, line, length) < 0)
			return -1;
		line = trim(line);
		if (*line && *line != '#' && read_line(&parser, line) < 0)
			return -1;
	}
	if (status < 0 || !parser.first_stray_line)
		return status;
	if (!parser.has_section)
		return error_set(err, "%s:%llu: expected a section, such as BEGIN_EXCLUDE_LIST",
				 select->name, (unsigned long long)parser.first_stray_line);
	*vec_add(&select->notes) =
		arena_format(&select->arena, "%s:%llu: text outside a section was skipped",
			     select->name, (unsigned long long)parser.first_stray_line);
	return 0;
}

int select_load(struct select *select, const char *path, struct error *err)
{
	struct lines lines;

	*select = (struct select){0};
	if (lines_open(&lines, path, err) < 0)
		return -1;

	int status = select_read(select, &lines, err);

	lines_close(&lines);
	return status;
}

int select_check(const char *path, struct error *err)
{
	struct select select;
	int status = select_load(&select, path, err);

	select_release(&select);
	return status;
}

void select_release(struct select *select)
{
	vec_release(&select->patterns);
	vec_release(&select->notes);
	arena_release(&select->arena);
	*select = (struct select){0};
}
