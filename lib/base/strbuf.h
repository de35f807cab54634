/* strbuf.h: a growing string. All zeros is an empty one. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/error.h"

struct strbuf {
	char *data; /* not terminated: use strbuf_text() for a C string */
	size_t length, capacity;
};

void strbuf_grow(struct strbuf *buf, size_t extra);

/* Returns room for `extra` more bytes. The caller adds what it used to length. */
static inline char *strbuf_room(struct strbuf *buf, size_t extra)
{
	if (buf->capacity - buf->length <= extra)
		strbuf_grow(buf, extra);
	return buf->data + buf->length;
}

static inline void strbuf_bytes(struct strbuf *buf, const void *bytes, size_t length)
{
	memcpy(strbuf_room(buf, length), bytes, length);
	buf->length += length;
}

static inline void strbuf_char(struct strbuf *buf, char c)
{
	*strbuf_room(buf, 1) = c;
	buf->length++;
}

static inline void strbuf_add(struct strbuf *buf, const char *text)
{
	strbuf_bytes(buf, text, strlen(text));
}

void strbuf_repeat(struct strbuf *buf, const char *text, size_t times);
void strbuf_unsigned(struct strbuf *buf, uint64_t value);
void strbuf_signed(struct strbuf *buf, int64_t value);
/* As "%.*f" with up to 9 decimals, but quicker. */
void strbuf_fixed(struct strbuf *buf, double value, int decimals);
PRINTF_LIKE(2) void strbuf_format(struct strbuf *buf, const char *format, ...);
__attribute__((format(printf, 2, 0))) void strbuf_vformat(struct strbuf *buf, const char *format,
							  va_list args);

/* Valid until the buffer changes. */
char *strbuf_text(struct strbuf *buf);
void strbuf_release(struct strbuf *buf);

static inline bool has_prefix(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static inline bool has_suffix(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && !strcmp(text + length - suffix_length, suffix);
}
