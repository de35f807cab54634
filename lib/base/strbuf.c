#include "base/strbuf.h"

#include <math.h>
#include <stdio.h>

#include "base/memory.h"

void strbuf_grow(struct strbuf *buf, size_t extra)
{
	buf->capacity = MAX(buf->length + extra + 1, MAX(buf->capacity * 2, 64));
	buf->data = xrealloc(buf->data, buf->capacity, 1);
}

void strbuf_repeat(struct strbuf *buf, const char *text, size_t times)
{
	size_t length = strlen(text);

	if (length == 1) {
		memset(strbuf_room(buf, times), *text, times);
		buf->length += times;
		return;
	}
	while (times--)
		strbuf_bytes(buf, text, length);
}

void strbuf_unsigned(struct strbuf *buf, uint64_t value)
{
	enum { MOST_DIGITS = 20 };
	/* Twice the room, so that one copy of fixed size moves any number of digits. */
	char digits[2 * MOST_DIGITS] = {0}, *first = digits + MOST_DIGITS;

	do
		*--first = (char)('0' + value % 10);
	while (value /= 10);
	memcpy(strbuf_room(buf, MOST_DIGITS), first, MOST_DIGITS);
	buf->length += (size_t)(digits + MOST_DIGITS - first);
}

void strbuf_signed(struct strbuf *buf, int64_t value)
{
	if (value < 0)
		strbuf_char(buf, '-');
	strbuf_unsigned(buf, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void strbuf_fixed(struct strbuf *buf, double value, int decimals)
{
	uint64_t scale = 1;

	for (int i = 0; i < decimals; i++)
		scale *= 10;
	double scaled = value * (double)scale;

	/* Near a tie, only the exact digits tell which way it goes. */
	if (signbit(value) || !(scaled < 1e9) ||
	    fabs(scaled - (double)(uint64_t)scaled - 0.5) < 1e-6) {
		strbuf_format(buf, "%.*f", decimals, value);
		return;
	}
	uint64_t rounded = (uint64_t)llround(scaled);

	strbuf_unsigned(buf, rounded / scale);
	if (decimals) {
		strbuf_unsigned(buf, scale + rounded % scale);
		buf->data[buf->length - (size_t)decimals - 1] = '.';
	}
}

void strbuf_vformat(struct strbuf *buf, const char *format, va_list args)
{
	va_list again;
	char *room = strbuf_room(buf, 32);

	va_copy(again, args);
	int length = vsnprintf(room, buf->capacity - buf->length, format, args);

	if (length > 0 && (size_t)length >= buf->capacity - buf->length)
		vsnprintf(strbuf_room(buf, (size_t)length), (size_t)length + 1, format, again);
	buf->length += (size_t)MAX(length, 0);
	va_end(again);
}

void strbuf_format(struct strbuf *buf, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	strbuf_vformat(buf, format, args);
	va_end(args);
}

char *strbuf_text(struct strbuf *buf)
{
	*strbuf_room(buf, 0) = '\0';
	return buf->data;
}

void strbuf_release(struct strbuf *buf)
{
	free(buf->data);
	*buf = (struct strbuf){0};
}
