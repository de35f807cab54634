/* scanner.c: the fields of a timeline's lines. Every text ends with a line end. */
#include <ctype.h>

#include "base/escape.h"
#include "format/timeline/text.h"

struct scanner scanner_of(const struct record_reader *reader)
{
	return (struct scanner){.at = reader->text,
				.end = reader->end,
				.text = reader->text,
				.offset = reader->offset,
				.timeline = reader->timeline,
				.in_older = reader->in_older};
}

static bool is_blank(char c)
{
	return c == '\t' || c == ' ' || c == '\r';
}

static bool ends_field(char c)
{
	return is_blank(c) || c == '\n';
}

void scan_expect(struct scanner *scan, const char *what)
{
	if (!scan->expected)
		scan->expected = what;
}

bool scan_kind(struct scanner *scan, const char *word)
{
	const char *at = scan->at;

	if (scan->expected || at == scan->end)
		return false;
	while (*word && *at == *word)
		at++, word++;
	if (*word || !ends_field(*at))
		return false;
	scan->at = at;
	return true;
}

bool scan_has_field(struct scanner *scan)
{
	if (scan->expected)
		return false;
	while (is_blank(*scan->at))
		scan->at++;
	return *scan->at != '\n';
}

uint64_t scan_number(struct scanner *scan, uint64_t most, const char *what)
{
	uint64_t value = 0;
	bool good = scan_has_field(scan);
	const char *at = scan->at;

	for (; good && !ends_field(*at); at++)
		good = *at >= '0' && *at <= '9' && !__builtin_mul_overflow(value, 10, &value) &&
		       !__builtin_add_overflow(value, *at - '0', &value);
	if (!good || value > most) {
		scan_expect(scan, what);
		return 0;
	}
	scan->at = at;
	return value;
}

uint32_t scan_id(struct scanner *scan, uint32_t most, const char *what)
{
	if (scan_has_field(scan) && scan_kind(scan, "-"))
		return NONE;
	return (uint32_t)scan_number(scan, most, what);
}

void scan_line_end(struct scanner *scan)
{
	if (scan_has_field(scan))
		scan_expect(scan, "the end of the line");
	while (!scan->expected && scan->at < scan->end && ends_field(*scan->at))
		scan->at++;
}

/* Lines are not counted while reading, as the first pass skips most of them. */
static uint64_t line_number_at(const char *path, uint64_t offset)
{
	struct lines lines;
	struct error ignored;
	char *line;
	size_t length;

	if (lines_open(&lines, path, &ignored) < 0)
		return 0;
	while (lines_tell(&lines) <= offset && lines_next(&lines, &line, &length, &ignored) > 0)
		;
	lines_close(&lines);
	return lines.number;
}

int scan_check(const struct scanner *scan, struct error *err)
{
	if (!scan->expected)
		return 0;

	const char *path = timeline_path(scan->timeline, scan->in_older);
	int length = 0;
	uint64_t offset = scan->offset + (uint64_t)(scan->at - scan->text);
	uint64_t line = line_number_at(path, offset);

	if (scan->timeline->first_line)
		line += scan->timeline->first_line - line_number_at(path, scan->timeline->offset);
	while (scan->at + length < scan->end && length < 40 && !ends_field(scan->at[length]))
		length++;
	return error_set(err, "%s:%llu: expected %s, got '%.*s'",
			 scan->in_older ? path : scan->timeline->name, (unsigned long long)line,
			 scan->expected, length, scan->at);
}

/* In an action every tab counts, since a field may be empty. */
static bool next_is_filled(struct scanner *scan)
{
	if (scan->expected || *scan->at != '\t')
		return false;
	return !ends_field(*++scan->at);
}

static int32_t scan_peer(struct scanner *scan)
{
	if (scan_kind(scan, "*"))
		return PEER_ANY;

	uint32_t id = scan_id(scan, INT32_MAX, "a rank or a tag");

	return id == NONE ? PEER_UNKNOWN : (int32_t)id;
}

static uint64_t scan_hex(struct scanner *scan)
{
	uint64_t value = 0;
	const char *at = scan->at;

	for (; isxdigit((unsigned char)*at) && !(value >> 60); at++)
		value = value << 4 | (uint64_t)((*at & 15) + (*at > '9' ? 9 : 0));
	if (ends_field(*at))
		scan->at = at;
	else
		scan_expect(scan, "a hexadecimal number");
	return value;
}

static const char *scan_type(struct scanner *scan, struct strtab *types)
{
	char name[1024];
	size_t length = 0;

	while (length < sizeof(name) - 1 &&
	       (scan->at[length] == ' ' || !ends_field(scan->at[length])))
		length++;
	memcpy(name, scan->at, length);
	name[length] = '\0';

	long plain_length = unescape_field(name, length);

	if (plain_length < 0) {
		scan_expect(scan, "the name of a datatype");
		return "";
	}
	scan->at += length;
	name[plain_length] = '\0';
	return strcmp(name, "-") ? strtab_string(types, name) : "";
}

static void scan_action_fields(struct scanner *scan, struct action *action, bool is_terse,
			       struct strtab *types)
{
	if (next_is_filled(scan))
		action->peer = scan_peer(scan);
	if (next_is_filled(scan))
		action->tag = scan_peer(scan);
	if (next_is_filled(scan)) {
		uint64_t count = scan_number(scan, UINT64_MAX, "a count");

		if (is_terse)
			action_recount(action, count);
		action->count = count;
	}
	if (next_is_filled(scan))
		action->bytes = scan_number(scan, UINT64_MAX, "a number of bytes");
	if (next_is_filled(scan))
		action->request = scan_hex(scan);
	if (next_is_filled(scan))
		action->comm = scan_hex(scan);
	if (next_is_filled(scan))
		action->type = scan_type(scan, types);
	if (next_is_filled(scan))
		action->bytes_in = scan_number(scan, UINT64_MAX, "a number of bytes");
	scan_line_end(scan);
}

static enum action_kind scan_action_kind(struct scanner *scan, bool is_terse)
{
	const char *what = "a kind of action";

	if (scan_has_field(scan) && is_terse && isdigit((unsigned char)*scan->at))
		return (enum action_kind)scan_number(scan, ACTION_KINDS - 1, what);
	for (enum action_kind kind = 0; kind < ACTION_KINDS; kind++)
		if (scan_kind(scan, action_kind_words[kind]))
			return kind;
	scan_expect(scan, what);
	return 0;
}

void scan_chunk_head(struct scanner *scan, struct chunk_head *head, struct strtab *types)
{
	size_t last[ACTION_KINDS] = {0}; /* one more than an index */

	scan_kind(scan, "chunk");
	head->thread = (uint32_t)scan_number(scan, THREAD_LIMIT - 1, "a thread below 1048576");
	head->start_ns = scan_time(scan);
	head->end_ns = scan_time(scan);
	head->left_open = (uint32_t)scan_number(scan, CHUNK_EVENTS, "at most 4096 open spans");
	head->is_terse = scan_has_field(scan) && scan_kind(scan, TERSE_WORD);
	head->is_flat = head->is_terse && scan_has_field(scan) && scan_kind(scan, FLAT_WORD);
	head->actions.count = 0;
	scan_line_end(scan);
	while (scan_kind(scan, "a")) {
		enum action_kind kind = scan_action_kind(scan, head->is_terse);

		if (scan->expected)
			return;

		struct action *action = vec_add(&head->actions);

		*action = last[kind] ? head->actions.at[last[kind] - 1]
				     : (struct action){.type = "", .kind = kind};
		last[kind] = head->actions.count;
		scan_action_fields(scan, action, head->is_terse, types);
	}
}

struct action_run scan_actions(struct scanner *scan, const struct chunk_head *head,
			       struct action_list *list)
{
	struct action_run run = {0};

	for (size_t i = 0; scan_has_field(scan); i++) {
		const char *what = "the number of one of the chunk's actions";

		if (!head->actions.count)
			scan_expect(scan, what);

		uint64_t number = scan_number(scan, head->actions.count - 1, what);

		if (scan->expected)
			break;
		memcpy(vec_add(list), &head->actions.at[number], sizeof(struct action));
		action_run_add(&run, i, (uint32_t)number);
	}
	return run;
}
