/* A cell for people and for programs. */
#include <math.h>

#include "base/escape.h"
#include "render/render.h"

/* Three significant digits, in the largest unit that leaves at least 1. */
static void scaled(struct strbuf *out, double value, const char *const *units, size_t count)
{
	size_t unit = 0;

	for (; unit + 1 < count && fabs(value) >= 999.5; unit++)
		value /= 1000;
	int decimals = !unit || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;

	strbuf_fixed(out, value, decimals);
	strbuf_char(out, ' ');
	strbuf_add(out, units[unit]);
}

static void grouped(struct strbuf *out, int64_t value)
{
	struct strbuf digits = {0};

	strbuf_signed(&digits, value);
	for (size_t i = 0; i < digits.length; i++) {
		if (i > (size_t)(value < 0) && (digits.length - i) % 3 == 0)
			strbuf_char(out, ',');
		strbuf_char(out, digits.data[i]);
	}
	strbuf_release(&digits);
}

void render_cell_text(struct strbuf *out, struct cell cell)
{
	static const char *const times[] = {"ns", "us", "ms", "s"};
	static const char *const sizes[] = {"B", "kB", "MB", "GB", "TB", "PB"};

	switch (cell.type) {
	case CELL_EMPTY:
		break;
	case CELL_TEXT:
	case CELL_SYMBOL:
		escape_terminal(out, cell.text);
		break;
	case CELL_ID:
		strbuf_signed(out, cell.integer);
		break;
	case CELL_COUNT:
		grouped(out, cell.integer);
		break;
	case CELL_BYTES:
		scaled(out, (double)cell.integer, sizes, COUNT_OF(sizes));
		break;
	case CELL_NS:
		if (cell.integer)
			scaled(out, (double)cell.integer, times, COUNT_OF(times));
		else
			strbuf_char(out, '0');
		break;
	case CELL_PERCENT:
		strbuf_fixed(out, cell.number, 1);
		strbuf_char(out, '%');
		break;
	case CELL_NUMBER:
		if (fabs(cell.number) >= 1000 && fabs(cell.number) < 1e18)
			grouped(out, llround(cell.number));
		else
			strbuf_format(out, "%.4g", cell.number);
	}
}

/* Writes value / scale, a power of ten, exactly, without trailing zeros. */
static void fixed_point(struct strbuf *out, int64_t value, uint64_t scale)
{
	uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;

	if (value < 0)
		strbuf_char(out, '-');
	strbuf_unsigned(out, size / scale);
	if (size % scale == 0)
		return;
	size_t point = out->length;

	strbuf_unsigned(out, scale + size % scale);
	out->data[point] = '.';
	while (out->data[out->length - 1] == '0')
		out->length--;
}

bool render_cell_number(struct strbuf *out, struct cell cell)
{
	if (cell.type <= CELL_SYMBOL || (cell.type >= CELL_PERCENT && !isfinite(cell.number)))
		return false;
	if (cell.type == CELL_NS)
		fixed_point(out, cell.integer, 1000000000);
	else if (cell.type == CELL_PERCENT && fabs(cell.number) < 1e12)
		fixed_point(out, llround(cell.number * 10000), 10000);
	else if (cell.type >= CELL_PERCENT)
		strbuf_format(out, "%.15g", cell.number);
	else
		strbuf_signed(out, cell.integer);
	return true;
}

void render_cell_json(struct strbuf *out, struct cell cell)
{
	if (cell_is_text(cell))
		escape_json(out, cell.text);
	else if (!render_cell_number(out, cell))
		strbuf_add(out, "null");
}
