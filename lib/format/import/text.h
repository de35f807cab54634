/* text.h: pieces of a line, and the numbers in them, for the importers. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "base/lines.h"
#include "base/strbuf.h"

/* Borrowed bytes, not terminated. */
struct text {
	const char *at;
	size_t length;
};

/* No amount in one file, nor their sum, may pass this: sums over a job must fit 63 bits. */
#define IMPORT_AMOUNT_LIMIT (INT64_C(1) << 61)

/* Arguments for "%.*s" that quote the start of a text in a message. */
#define TEXT_EXCERPT(text) (int)MIN((text).length, 60), (text).at

static inline bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline const char *text_end(struct text text)
{
	return text.at + text.length;
}

static inline struct text text_from(struct text text, const char *start)
{
	return (struct text){start, text_end(text) - start};
}

static inline struct text text_before(struct text text, const char *end)
{
	return (struct text){text.at, end - text.at};
}

static inline struct text text_trim(struct text text)
{
	while (text.length && is_blank(text.at[text.length - 1]))
		text.length--;
	while (text.length && is_blank(text.at[0]))
		text.at++, text.length--;
	return text;
}

static inline bool text_starts(struct text text, const char *prefix)
{
	return text.length >= strlen(prefix) && !memcmp(text.at, prefix, strlen(prefix));
}

static inline bool text_is(struct text text, const char *word)
{
	return text.length == strlen(word) && text_starts(text, word);
}

static inline bool text_drop_prefix(struct text *text, const char *prefix)
{
	if (!text_starts(*text, prefix))
		return false;
	*text = text_from(*text, text->at + strlen(prefix));
	return true;
}

static inline bool text_drop_suffix(struct text *text, const char *suffix)
{
	size_t length = strlen(suffix);

	if (text->length < length || memcmp(text_end(*text) - length, suffix, length) != 0)
		return false;
	text->length -= length;
	return true;
}

/* Where the part first occurs, or NULL. */
static inline const char *text_find(struct text text, const char *part)
{
	size_t length = strlen(part);

	/* On short lines this beats memmem(), which first builds a table. */
	for (const char *at; (at = memchr(text.at, part[0], text.length));
	     text = text_from(text, at + 1))
		if ((size_t)(text_end(text) - at) >= length && !memcmp(at, part, length))
			return at;
	return NULL;
}

/* These remove a word and the blanks before (or after) it. The word is empty if there is none. */
static inline struct text text_take_word(struct text *text)
{
	const char *start = text->at, *end = text_end(*text), *stop;

	while (start < end && is_blank(*start))
		start++;
	for (stop = start; stop < end && !is_blank(*stop);)
		stop++;
	*text = text_from(*text, stop);
	return (struct text){start, stop - start};
}

static inline struct text text_take_last_word(struct text *text)
{
	const char *stop = text_end(*text), *start;

	while (stop > text->at && is_blank(stop[-1]))
		stop--;
	for (start = stop; start > text->at && !is_blank(start[-1]);)
		start--;
	*text = text_before(*text, start);
	return (struct text){start, stop - start};
}

/* Removes up to 18 leading digits; false if there are none, or more. */
bool text_take_digits(struct text *text, int64_t *value);

/* The whole text as a decimal number (-1.5, 2E+16), times 10^decimals, rounded. */
bool text_number(struct text text, int decimals, int64_t *value);

/* text_take_last_word() and then text_number(), in one pass over the digits. */
bool text_take_last_number(struct text *text, int decimals, int64_t *value, struct text *word);

/* A path's last part, without ".gz". */
struct text text_file_name(const char *path);

/* Removes the next whole line that is neither blank nor a comment; false if there is none. */
bool text_take_line(struct text *text, struct text *line);

/*
 * As lines_next(), but a last line without a line end is dropped if the gzip stream stopped short:
 * its numbers may lack digits. In a plain file it is returned, with file->unterminated set.
 */
int text_next_line(struct lines *file, struct text *line, struct error *err);

/* Adds to a sum that IMPORT_AMOUNT_LIMIT bounds. */
int add_amount(const struct lines *file, int64_t *sum, int64_t amount, struct error *err);
