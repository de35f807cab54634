/* select_word.c: a selection as the word that `hpcprof cc` builds into a binary. */
#include <ctype.h>

#include "base/hash.h"
#include "format/select.h"

#define WORD_START "hpcprof-select:"

static void encode_text(struct strbuf *word, const char *text)
{
	for (; *text; text++) {
		if (isalnum((unsigned char)*text) || *text == '_')
			strbuf_char(word, *text);
		else
			strbuf_format(word, "+%02x", (unsigned char)*text);
	}
}

/* WORD_START, the file's text with +HH for each sign, a colon, and .N for each pattern matched. */
void select_encode(const struct select *select, struct strbuf *word)
{
	strbuf_add(word, WORD_START);
	vec_each(pattern, &select->patterns) {
		const struct select_pattern *end = select->patterns.at + select->patterns.count;
		bool needs_quotes = !strchr(pattern->text, '"');

		if (pattern == select->patterns.at || pattern[-1].list != pattern->list)
			strbuf_format(word, "BEGIN_%s+0a", select_list_names[pattern->list]);
		strbuf_add(word, needs_quotes ? "+22" : "");
		encode_text(word, pattern->text);
		strbuf_add(word, needs_quotes ? "+22+0a" : "+0a");
		if (pattern + 1 == end || pattern[1].list != pattern->list)
			strbuf_format(word, "END_%s+0a", select_list_names[pattern->list]);
	}
	strbuf_char(word, ':');
	vec_each(pattern, &select->patterns)
		if (pattern->has_matched)
			strbuf_format(word, ".%zu", (size_t)(pattern - select->patterns.at));
}

/* Returns where the text ends. */
static const char *decode_text(const char *at, struct strbuf *text)
{
	for (; isalnum((unsigned char)*at) || *at == '_' || *at == '+'; at++) {
		if (*at != '+' || !isxdigit((unsigned char)at[1]) ||
		    !isxdigit((unsigned char)at[2])) {
			strbuf_char(text, *at);
			continue;
		}
		strbuf_char(text, (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16));
		at += 2;
	}
	return at;
}

static void decode_marks(struct select *select, const char *at)
{
	for (char *end; *at == '.'; at = end) {
		unsigned long index = strtoul(at + 1, &end, 10);

		if (end > at + 1 && index < select->patterns.count)
			select->patterns.at[index].has_matched = true;
	}
}

void select_decode(select_set *set, const char *name, const char *bytes, size_t length)
{
	struct strbuf section = {0}, text = {0};
	struct strtab known = {0};
	size_t first = set->count;

	strbuf_bytes(&section, bytes, length);
	for (const char *at = strbuf_text(&section), *end = at + length;
	     (at = memmem(at, end - at, WORD_START, strlen(WORD_START)));) {
		text.length = 0;
		at = decode_text(at + strlen(WORD_START), &text);

		size_t index = first + strtab_intern(&known, strbuf_text(&text), text.length);

		if (index == set->count) {
			struct select *select = vec_add(set);
			struct lines lines;
			struct error ignored;

			lines_open_memory(&lines, name, text.data, text.length);
			if (select_read(select, &lines, &ignored) < 0)
				select_release(select);
			lines_close(&lines);
		}
		if (*at == ':')
			decode_marks(&set->at[index], at + 1);
	}
	strtab_release(&known);
	strbuf_release(&text);
	strbuf_release(&section);
}
