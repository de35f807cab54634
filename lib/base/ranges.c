#include "base/ranges.h"

#include <ctype.h>

static bool read_number(const char **at, int64_t *number)
{
	char *end;

	*at += strspn(*at, " ");
	if (!isdigit((unsigned char)**at))
		return false;
	*number = strtoll(*at, &end, 10);
	*at = end + strspn(end, " ");
	return true;
}

int ranges_parse(struct ranges *ranges, const char *text, struct error *err)
{
	for (const char *at = text;; at++) {
		struct range range;

		if (!read_number(&at, &range.first))
			break;
		range.last = range.first;
		if (*at == '-') {
			at++;
			if (!read_number(&at, &range.last))
				range.last = INT64_MAX;
		}
		if (range.last < range.first || (*at && *at != ','))
			break;
		*vec_add(ranges) = range;
		if (!*at)
			return 0;
	}
	return error_set(err, "expected numbers or ranges such as 0,4-7, got '%s'", text);
}

bool ranges_contain(const struct ranges *ranges, int64_t number)
{
	vec_each(range, ranges)
		if (number >= range->first && number <= range->last)
			return true;
	return !ranges->count;
}

void ranges_append(struct ranges *ranges, int64_t number)
{
	if (ranges->count && number - 1 <= ranges->at[ranges->count - 1].last)
		ranges->at[ranges->count - 1].last = number;
	else
		*vec_add(ranges) = (struct range){number, number};
}

void ranges_print(const struct ranges *ranges, size_t most, struct strbuf *out)
{
	for (size_t i = 0; i < MIN(ranges->count, most); i++) {
		const struct range *range = &ranges->at[i];

		if (i)
			strbuf_char(out, ',');
		strbuf_signed(out, range->first);
		if (range->last > range->first)
			strbuf_char(out, '-');
		if (range->last > range->first && range->last < INT64_MAX)
			strbuf_signed(out, range->last);
	}
	if (ranges->count > most)
		strbuf_add(out, ",...");
}
