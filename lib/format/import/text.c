#include "format/import/text.h"

enum { MOST_DIGITS = 18 };

static const int64_t powers[] = {1,      10,      100,      1000,      10000,
				 100000, 1000000, 10000000, 100000000, 1000000000};

bool text_take_digits(struct text *text, int64_t *value)
{
	size_t count = 0;
	int64_t number = 0;

	for (; count < text->length && is_digit(text->at[count]); count++) {
		if (count == MOST_DIGITS)
			return false;
		number = number * 10 + (text->at[count] - '0');
	}
	if (count) {
		*text = text_from(*text, text->at + count);
		*value = number;
	}
	return count > 0;
}

static bool take_exponent(struct text *text, int64_t *exponent)
{
	int64_t number;
	bool negative;

	if (!text_drop_prefix(text, "E") && !text_drop_prefix(text, "e"))
		return false;
	negative = text_drop_prefix(text, "-");
	if (!negative)
		text_drop_prefix(text, "+");
	if (!text_take_digits(text, &number) || number > 9999)
		return false;
	*exponent += negative ? -number : number;
	return true;
}

static bool any_number(struct text text, int decimals, int64_t *value)
{
	bool negative = text_drop_prefix(&text, "-"), fraction = false, any = false;
	int64_t number = 0, exponent = decimals;

	for (; text.length; text.at++, text.length--) {
		if (is_digit(*text.at)) {
			bool room = number < IMPORT_AMOUNT_LIMIT / 10;

			number = room ? number * 10 + (*text.at - '0') : number;
			exponent += !room - fraction;
			any = true;
		} else if (*text.at == '.' && !fraction) {
			fraction = true;
		} else {
			break;
		}
	}
	if (!any || (text.length && (!take_exponent(&text, &exponent) || text.length)))
		return false;
	for (; exponent > 0 && number; exponent--) {
		if (number > IMPORT_AMOUNT_LIMIT / 10)
			return false;
		number *= 10;
	}
	for (; exponent < 0 && number; exponent++)
		number = (number + (exponent == -1 ? 5 : 0)) / 10;
	*value = negative ? -number : number;
	return true;
}

/* Nearly all are a few digits, perhaps with a point, that need no rounding and cannot overflow. */
bool text_number(struct text text, int decimals, int64_t *value)
{
	const char *at = text.at, *end = text_end(text), *point;
	uint64_t number = 0;

	for (; at < end && is_digit(*at); at++)
		number = number * 10 + (*at - '0');
	point = at;
	if (at < end && *at == '.')
		for (at++; at < end && is_digit(*at); at++)
			number = number * 10 + (*at - '0');

	ptrdiff_t shift = decimals - MAX(at - point - 1, 0);

	if (at < end || point == text.at || point - text.at + decimals > MOST_DIGITS ||
	    (size_t)shift >= COUNT_OF(powers))
		return any_number(text, decimals, value);
	*value = (int64_t)number * powers[shift];
	return true;
}

/* Adds the digits that end at `at`, the last being worth *scale. Returns where they start. */
static inline const char *add_digits_before(const char *first, const char *at, uint64_t *number,
					    uint64_t *scale)
{
	for (; at > first && is_digit(at[-1]); *scale *= 10)
		*number += *scale * (uint64_t)(*--at - '0');
	return at;
}

bool text_take_last_number(struct text *text, int decimals, int64_t *value, struct text *word)
{
	const char *stop = text_end(*text), *point, *start;
	uint64_t number = 0, scale = 1;
	ptrdiff_t shift = decimals;

	while (stop > text->at && is_blank(stop[-1]))
		stop--;
	start = add_digits_before(text->at, point = stop, &number, &scale);
	if (start > text->at && start[-1] == '.') {
		shift -= stop - start;
		start = add_digits_before(text->at, point = start - 1, &number, &scale);
	}
	if (start == point || (start > text->at && !is_blank(start[-1])) ||
	    point - start + decimals > MOST_DIGITS || (size_t)shift >= COUNT_OF(powers))
		return any_number(*word = text_take_last_word(text), decimals, value);
	*word = (struct text){start, stop - start};
	*text = text_before(*text, start);
	*value = (int64_t)number * powers[shift];
	return true;
}

struct text text_file_name(const char *path)
{
	const char *name = basename(path);
	struct text text = {name, strlen(name)};

	text_drop_suffix(&text, ".gz");
	return text;
}

bool text_take_line(struct text *text, struct text *line)
{
	while (text->length) {
		const char *end = memchr(text->at, '\n', text->length);

		*line = text_trim(end ? text_before(*text, end) : *text);
		*text = text_from(*text, end ? end + 1 : text_end(*text));
		if (line->length && line->at[0] != '#')
			return true;
	}
	return false;
}

int text_next_line(struct lines *file, struct text *line, struct error *err)
{
	char *start;
	int status = lines_next(file, &start, &line->length, err);

	if (status <= 0)
		return status;
	line->at = start;
	return !(file->unterminated && file->compressed);
}

int add_amount(const struct lines *file, int64_t *sum, int64_t amount, struct error *err)
{
	if (amount > IMPORT_AMOUNT_LIMIT - *sum)
		return lines_fail(file, err, "the values add up to more than 2^61");
	*sum += amount;
	return 0;
}
