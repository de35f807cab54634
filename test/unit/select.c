/* Properties of selections, on seeded random patterns. */
#include "format/select.h"

#include <stdio.h>

static uint64_t state = 1;

static unsigned pick(unsigned count)
{
	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (unsigned)(state >> 33) % count;
}

static void fill(char *text, unsigned most, const char *alphabet)
{
	unsigned length = 1 + pick(most);

	for (unsigned i = 0; i < length; i++)
		text[i] = alphabet[pick((unsigned)strlen(alphabet))];
	text[length] = '\0';
}

static bool reference_match(const char *pattern, const char *text)
{
	if (*pattern == '#')
		return reference_match(pattern + 1, text) ||
		       (*text && reference_match(pattern, text + 1));
	if (!*pattern || !*text)
		return !*pattern && !*text;
	return (*pattern == '?' || *pattern == *text) && reference_match(pattern + 1, text + 1);
}

static bool parse(struct select *select, const char *text)
{
	struct lines lines;
	struct error err;

	lines_open_memory(&lines, "test", text, strlen(text));

	int status = select_read(select, &lines, &err);

	lines_close(&lines);
	return status == 0;
}

static bool survives_encoding(const struct select *select)
{
	struct strbuf word = {0};
	select_set copies = {0};

	strbuf_add(&word, "-O2 -option=");
	select_encode(select, &word);
	strbuf_add(&word, " -g");
	select_decode(&copies, "copy", word.data, word.length);

	bool is_same = copies.count == 1 && copies.at->patterns.count == 1 &&
		       !strcmp(copies.at->patterns.at->text, select->patterns.at->text) &&
		       copies.at->patterns.at->has_matched == select->patterns.at->has_matched;

	vec_each(copy, &copies)
		select_release(copy);
	vec_release(&copies);
	strbuf_release(&word);
	return is_same;
}

int main(void)
{
	int matches = 0;

	for (int round = 0; round < 50000; round++) {
		char pattern[8], name[8];
		struct select select;

		fill(pattern, 6, "ab#?*+:");
		fill(name, 6, "aab*+");

		char *file = xformat("BEGIN_EXCLUDE_LIST\n\"%s\"\n", pattern);
		bool expected = reference_match(pattern, name);
		bool holds = parse(&select, file) &&
			     (select_function(&select, "", name) == SELECT_REJECTS) == expected &&
			     survives_encoding(&select);

		select_release(&select);
		free(file);
		matches += expected;
		if (!holds)
			return printf("wrong for the pattern %s and the name %s\n", pattern, name),
			       1;
	}
	return matches < 1000;
}
