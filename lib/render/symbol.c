/* Fitting names, above all long C++ ones, into a width. */
#include "base/escape.h"
#include "render/render.h"

static bool starts_character(char byte)
{
	return (byte & 0xc0) != 0x80;
}

size_t text_width(const char *text, size_t length)
{
	size_t width = 0;

	for (size_t i = 0; i < length; i++)
		width += starts_character(text[i]);
	return width;
}

/* The length of an operator's name at `at`, whose brackets open nothing; or 0. */
static size_t operator_length(const char *at)
{
	const size_t word = strlen("operator");

	if (!has_prefix(at, "operator"))
		return 0;
	return word + (has_prefix(at + word, "()") ? 2 : MIN(strspn(at + word, "<>-="), 3));
}

/* Replaces what stands in brackets, from the given depth of nesting on, by `filler`. */
static void collapse(struct strbuf *name, const char *brackets, size_t from_depth,
		     const char *filler)
{
	static const char anonymous[] = "(anonymous namespace)";
	struct strbuf shorter = {0};
	size_t depth = 0;

	for (const char *at = strbuf_text(name); *at;) {
		size_t verbatim =
			has_prefix(at, anonymous) ? strlen(anonymous) : operator_length(at);

		if (!verbatim && *at == brackets[1] && depth)
			depth--;
		if (depth < from_depth)
			strbuf_bytes(&shorter, at, MAX(verbatim, 1));
		if (!verbatim && *at == brackets[0] && ++depth == from_depth &&
		    at[1] != brackets[1])
			strbuf_add(&shorter, filler);
		at += MAX(verbatim, 1);
	}
	if (depth || shorter.length >= name->length) {
		strbuf_release(&shorter);
		return;
	}
	strbuf_release(name);
	*name = shorter;
}

static bool fits(const struct strbuf *name, size_t width)
{
	return text_width(name->data, name->length) <= width;
}

/* Drops outer scopes, but keeps the class of a method. The text may hold several names. */
static void drop_scopes(struct strbuf *name, size_t width)
{
	char *text = strbuf_text(name);

	for (char *scope = text; !fits(name, width) && (scope = strstr(scope, "::"));) {
		char *rest = scope + 2, *next = strstr(rest, "::");
		char *space = strchr(rest, ' ');

		if (!next || (space && space < next && !has_prefix(space, " namespace)"))) {
			scope = rest;
			continue;
		}
		while (scope > text && (scope[-1] != ' ' || has_prefix(scope, "namespace)")))
			scope--;
		memmove(scope, rest, strlen(rest) + 1);
		name->length -= (size_t)(rest - scope);
	}
}

static void cut_middle(struct strbuf *out, const struct strbuf *name, size_t width)
{
	size_t kept = width > 3 ? width - 3 : 0, head = 0, tail = name->length;

	for (size_t count = kept / 3; count; count -= starts_character(name->data[head]))
		head++;
	for (size_t count = kept - kept / 3; count; count -= starts_character(name->data[tail]))
		tail--;
	strbuf_bytes(out, name->data, head);
	strbuf_repeat(out, ".", MIN(width, 3));
	strbuf_bytes(out, name->data + tail, name->length - tail);
}

void render_symbol(struct strbuf *out, const char *name, size_t width)
{
	struct strbuf text = {0};
	size_t start = out->length;

	escape_terminal(out, name);
	if (out->length - start <= width)
		return;
	strbuf_bytes(&text, out->data + start, out->length - start);
	out->length = start;
	strbuf_text(&text);
	if (!fits(&text, width))
		collapse(&text, "<>", 2, "...");
	if (!fits(&text, width))
		collapse(&text, "()", 1, "...");
	if (!fits(&text, width))
		collapse(&text, "<>", 1, "...");
	if (!fits(&text, width) && has_suffix(strbuf_text(&text), "(...)"))
		text.length -= strlen("(...)");
	drop_scopes(&text, width);
	if (fits(&text, width))
		strbuf_bytes(out, text.data, text.length);
	else
		cut_middle(out, &text, width);
	strbuf_release(&text);
}
