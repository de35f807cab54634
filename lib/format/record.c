/* One line of any record, by its table of fields. */
#include <ctype.h>
#include <math.h>

#include "base/escape.h"
#include "format/profile.h"

#define AT(type, record, field) (*(type *)((const char *)(record) + (field)->offset))

static bool is_default(const struct field *field, const void *record)
{
	switch (field->kind) {
	case FIELD_TEXT:
		return !AT(const char *, record, field) || !*AT(const char *, record, field);
	case FIELD_REF:
		return AT(uint32_t, record, field) == NONE;
	case FIELD_WORD:
		return !AT(unsigned, record, field);
	case FIELD_REAL:
		return AT(double, record, field) == 0;
	default:
		return !AT(uint64_t, record, field);
	}
}

static void write_hex(struct strbuf *out, uint64_t value)
{
	size_t digits = (size_t)(67 - __builtin_clzll(value | 1)) / 4;
	char *at = strbuf_room(out, digits);

	out->length += digits;
	for (; digits--; value >>= 4)
		at[digits] = "0123456789abcdef"[value & 15];
}

static void write_field(struct strbuf *out, const struct field *field, const void *record)
{
	strbuf_char(out, '\t');
	switch (field->kind) {
	case FIELD_COUNT:
		strbuf_unsigned(out, AT(uint64_t, record, field));
		break;
	case FIELD_INTEGER:
		strbuf_signed(out, AT(int64_t, record, field));
		break;
	case FIELD_HEX:
		write_hex(out, AT(uint64_t, record, field));
		break;
	case FIELD_REAL:
		strbuf_format(out, "%.17g", AT(double, record, field));
		break;
	case FIELD_WORD:
		strbuf_add(out, field->words[AT(unsigned, record, field)]);
		break;
	case FIELD_REF:
		if (is_default(field, record))
			strbuf_char(out, '-');
		else
			strbuf_unsigned(out, AT(uint32_t, record, field));
		break;
	default:
		if (!is_default(field, record))
			escape_field(out, AT(const char *, record, field));
	}
}

void record_write(struct strbuf *out, const char *name, uint32_t id, const struct field *fields,
		  const void *record)
{
	const struct field *field = fields;

	strbuf_add(out, name);
	if (id != NONE) {
		strbuf_char(out, '\t');
		strbuf_unsigned(out, id);
	}
	for (; field->kind != FIELD_END && field->kind != FIELD_OPTIONAL; field++)
		write_field(out, field, record);
	if (field->kind == FIELD_OPTIONAL) {
		const struct field *last = field;

		for (const struct field *later = field + 1; later->kind != FIELD_END; later++)
			if (!is_default(later, record))
				last = later;
		while (field < last)
			write_field(out, ++field, record);
	}
	strbuf_char(out, '\n');
}

/* Each reader returns the end of what it took, or NULL. */
static inline char *read_count(char *at, uint64_t *value)
{
	char *first = at;
	uint64_t sum = 0;

	for (unsigned digit; (digit = (unsigned)(*at - '0')) < 10; at++)
		sum = sum * 10 + digit;
	*value = sum;
	if (at - first >= 20 && (at - first > 20 || memcmp(first, "18446744073709551615", 20) > 0))
		return NULL;
	return at > first ? at : NULL;
}

static char *read_integer(char *at, int64_t *value)
{
	bool negative = *at == '-';
	uint64_t size;

	at = read_count(at + negative, &size);
	if (size > INT64_MAX)
		return NULL;
	*value = negative ? -(int64_t)size : (int64_t)size;
	return at;
}

static char *read_hex(char *at, uint64_t *value)
{
	char *first = at;
	uint64_t sum = 0;

	for (; isxdigit((unsigned char)*at); at++)
		sum = sum << 4 | (uint64_t)((*at & 15) + (*at >> 6) * 9);
	*value = sum;
	return at > first && at - first <= 16 ? at : NULL;
}

static char *read_word(char *at, const char *const *words, unsigned *value)
{
	for (*value = 0; words[*value]; ++*value) {
		const char *word = words[*value];
		char *end = at;

		while (*word && *word == *end)
			word++, end++;
		if (!*word && (*end == '\t' || !*end))
			return end;
	}
	return NULL;
}

static char *read_text(char *at, struct arena *arena, const char **value)
{
	char *end = strchrnul(at, '\t');
	char *copy = arena_copy(arena, at, (size_t)(end - at));
	long length = unescape_field(copy, (size_t)(end - at));

	*value = copy;
	if (length < 0)
		return NULL;
	copy[length] = '\0';
	return end;
}

static char *read_reference(char *at, const struct process *process, const struct field *field,
			    void *record)
{
	uint64_t id;

	if (*at == '-') {
		AT(uint32_t, record, field) = NONE;
		return at + 1;
	}
	const struct record_array *targets = process_records(process, field->target);

	at = read_count(at, &id);
	AT(uint32_t, record, field) = (uint32_t)id;
	return id < targets->count ? at : NULL;
}

static char *read_field(char *at, const struct field *field, void *record, struct process *process)
{
	char *end;

	switch (field->kind) {
	case FIELD_COUNT:
		return read_count(at, &AT(uint64_t, record, field));
	case FIELD_INTEGER:
		return read_integer(at, &AT(int64_t, record, field));
	case FIELD_HEX:
		return read_hex(at, &AT(uint64_t, record, field));
	case FIELD_REAL:
		AT(double, record, field) = strtod(at, &end);
		return end > at && *at != '\t' && isfinite(AT(double, record, field)) ? end : NULL;
	case FIELD_WORD:
		return read_word(at, field->words, &AT(unsigned, record, field));
	case FIELD_REF:
		return read_reference(at, process, field, record);
	default:
		return read_text(at, &process->arena, &AT(const char *, record, field));
	}
}

static int bad_field(const struct lines *lines, const struct field *field, const char *text,
		     struct error *err)
{
	static const char *const expected[] = {
		[FIELD_COUNT] = "a count",
		[FIELD_INTEGER] = "an integer",
		[FIELD_HEX] = "a hexadecimal number",
		[FIELD_REAL] = "a number",
		[FIELD_TEXT] = "text with valid \\ escapes",
		[FIELD_WORD] = "a known word",
		[FIELD_REF] = "the number of an earlier ",
	};

	return lines_fail(lines, err, "expected %s%s, got '%.*s' (field %s)", expected[field->kind],
			  field->kind == FIELD_REF ? record_type(field->target)->name : "",
			  (int)MIN(strcspn(text, "\t"), 60), text, field->name);
}

int record_read(const struct lines *lines, char *text, const struct field *fields, void *record,
		struct process *process, struct error *err)
{
	bool optional = false, more = true;

	for (const struct field *field = fields; field->kind != FIELD_END; field++) {
		if (field->kind == FIELD_OPTIONAL) {
			optional = true;
		} else if (more) {
			char *end = read_field(text, field, record, process);

			if (!end || (*end && *end != '\t'))
				return bad_field(lines, field, text, err);
			more = *end;
			text = end + more;
		} else if (field->kind == FIELD_TEXT && (optional || field[1].kind == FIELD_END)) {
			/* An editor may have trimmed the tab before an empty last field. */
			AT(const char *, record, field) = "";
		} else if (!optional) {
			return lines_fail(lines, err, "the line ends before its field %s",
					  field->name);
		} else if (field->kind == FIELD_REF) {
			AT(uint32_t, record, field) = NONE;
		}
	}
	if (more && text[strspn(text, "\t ")])
		return lines_fail(lines, err, "expected the end of the line, got '%.60s'", text);
	return 0;
}
