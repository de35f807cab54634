#include "base/escape.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>

/* The length of the printable UTF-8 character at `text`; 0 for a control or a stray byte. */
static size_t printable_length(const char *text)
{
	static const uint32_t smallest[] = {0, 0, 0xa0, 0x800, 0x10000};
	const unsigned char *bytes = (const unsigned char *)text;

	if (bytes[0] < 0x80)
		return bytes[0] >= ' ' && bytes[0] != 0x7f;
	if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
		return 0;
	size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
	uint32_t code = bytes[0] & (0x7fu >> length);

	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	bool reorders_text =
		(code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
	bool is_character = code >= smallest[length] && code <= 0x10ffff &&
			    (code < 0xd800 || code > 0xdfff) && (code | 1) != 0xffff;

	return is_character && !reorders_text ? length : 0;
}

/* Copies printable text, and hands every other byte, and each of `special`, to `replace`. */
static inline void escape(struct strbuf *out, const char *text, const char *special,
			  void (*replace)(struct strbuf *out, unsigned char byte))
{
	while (*text) {
		const char *plain = text, *limit = text + strcspn(text, special);
		size_t length;

		for (; text < limit; text += length) {
			length = *text >= ' ' && *text < 0x7f ? 1 : printable_length(text);
			if (!length) {
				strbuf_bytes(out, plain, (size_t)(text - plain));
				replace(out, (unsigned char)*text);
				plain = text + 1;
				length = 1;
			}
		}
		strbuf_bytes(out, plain, (size_t)(text - plain));
		if (*text)
			replace(out, (unsigned char)*text++);
	}
}

static const char short_escaped[] = "\\\t\n\r", short_escapes[] = "\\tnr";

static void backslash_byte(struct strbuf *out, unsigned char byte)
{
	const char *known = strchr(short_escaped, byte);

	if (known)
		strbuf_format(out, "\\%c", short_escapes[known - short_escaped]);
	else
		strbuf_format(out, "\\x%02x", byte);
}

void escape_field(struct strbuf *out, const char *text)
{
	escape(out, text, "\\", backslash_byte);
}

long unescape_field(char *text, size_t length)
{
	char *end = text + length, *to = memchr(text, '\\', length);

	if (!to)
		return (long)length;
	for (const char *from = to; from < end;) {
		if (*from != '\\') {
			*to++ = *from++;
			continue;
		}
		const char *known =
			end - from > 1 && from[1] ? strchr(short_escapes, from[1]) : NULL;

		if (known) {
			*to++ = short_escaped[known - short_escapes];
			from += 2;
		} else if (end - from > 3 && from[1] == 'x' && isxdigit((unsigned char)from[2]) &&
			   isxdigit((unsigned char)from[3])) {
			*to++ = (char)strtol((char[]){from[2], from[3], '\0'}, NULL, 16);
			from += 4;
		} else {
			return -1;
		}
	}
	return to - text;
}

void escape_terminal(struct strbuf *out, const char *text)
{
	escape(out, text, "", backslash_byte);
}

static void json_byte(struct strbuf *out, unsigned char byte)
{
	if (byte == '"' || byte == '\\')
		strbuf_format(out, "\\%c", byte);
	else if (byte < 0x80)
		strbuf_format(out, "\\u%04x", byte);
	else
		strbuf_format(out, "\\\\x%02x", byte);
}

void escape_json(struct strbuf *out, const char *text)
{
	strbuf_char(out, '"');
	escape(out, text, "\"\\<", json_byte);
	strbuf_char(out, '"');
}

static void markup_byte(struct strbuf *out, unsigned char byte)
{
	if (strchr("<>&\"'", byte))
		strbuf_format(out, "&#%d;", byte);
	else
		backslash_byte(out, byte);
}

void escape_markup(struct strbuf *out, const char *text)
{
	escape(out, text, "<>&\"'", markup_byte);
}

void escape_shell(struct strbuf *out, const char *text)
{
	const char *at = text;

	while (isalnum((unsigned char)*at) || (*at && strchr("_-+=.,/:@%", *at)))
		at++;
	if (*text && !*at) {
		strbuf_add(out, text);
		return;
	}
	strbuf_char(out, '\'');
	for (at = text; *at; at++)
		if (*at == '\'')
			strbuf_add(out, "'\\''");
		else
			strbuf_char(out, *at);
	strbuf_char(out, '\'');
}
