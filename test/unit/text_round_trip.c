/* Seeded properties of the text that hpcprof writes and reads back. */
#undef NDEBUG
#include <assert.h>

#include "base/escape.h"
#include "base/ranges.h"
#include "render/render.h"

enum { ROUNDS = 20000 };

static unsigned short seed[3] = {1, 2, 3};

static size_t below(size_t limit)
{
	return (size_t)nrand48(seed) % limit;
}

static void random_text(struct strbuf *text)
{
	static const char *const pieces[] = {
		"\\", "\t", "\n", "\033[2J", "é",         "\xc2\x9b", "\xff", "\xe2\x80\xae", "<",
		">",  "(",  ")",  "::",      "operator<", "name",     "x41",  "\xe2"};

	text->length = 0;
	for (size_t count = below(24); count; count--)
		strbuf_add(text, pieces[below(COUNT_OF(pieces))]);
}

static void assert_harmless(const char *text)
{
	assert(!strpbrk(text, "\t\n\033\xff") && !strstr(text, "\xc2\x9b") &&
	       !strstr(text, "\xe2\x80\xae"));
}

static void check_text(const char *text, struct strbuf *out)
{
	size_t width = below(40);

	out->length = 0;
	escape_field(out, text);
	assert_harmless(strbuf_text(out));
	long length = unescape_field(out->data, out->length);

	assert(length == (long)strlen(text) && !memcmp(out->data, text, strlen(text)));
	out->length = 0;
	render_symbol(out, text, width);
	assert_harmless(strbuf_text(out));
	assert(text_width(out->data, out->length) <= width);
}

static void check_seconds(struct strbuf *out)
{
	int64_t ns = (int64_t)(below(1 << 30) * below(1000)) - 1000000;

	out->length = 0;
	render_cell_number(out, cell_ns(ns));
	assert(strtod(strbuf_text(out), NULL) == (double)ns / 1e9);
}

/* Eighths and thousandths make exact ties and near ones. */
static void check_fixed(struct strbuf *out)
{
	double value = ((double)below(2000000) - 1000) / (below(2) ? 8 : 1000);
	int decimals = (int)below(4);
	char *expected = xformat("%.*f", decimals, value);

	out->length = 0;
	strbuf_fixed(out, value, decimals);
	assert(!strcmp(strbuf_text(out), expected));
	free(expected);
}

static void check_ranges(struct strbuf *out)
{
	struct ranges written = {0}, read = {0};
	size_t members = below(1 << 16) | 1 << 16;
	struct error err;

	for (int64_t number = 0; number <= 16; number++)
		if (members >> number & 1)
			ranges_append(&written, number);
	out->length = 0;
	ranges_print(&written, SIZE_MAX, out);
	int status = ranges_parse(&read, strbuf_text(out), &err);

	assert(status == 0);
	for (int64_t number = 0; number < 20; number++)
		assert(ranges_contain(&read, number) == (members >> number & 1));
	vec_release(&written);
	vec_release(&read);
}

int main(void)
{
	struct strbuf text = {0}, out = {0};

	for (int round = 0; round < ROUNDS; round++) {
		random_text(&text);
		check_text(strbuf_text(&text), &out);
		check_seconds(&out);
		check_fixed(&out);
		check_ranges(&out);
	}
	strbuf_release(&text);
	strbuf_release(&out);
	return 0;
}
