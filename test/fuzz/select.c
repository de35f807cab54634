/* libFuzzer's entry for selection files, and for their copies in binaries. */
#include "format/select.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static void use(struct select *select)
{
	select_function(select, "_ZN1a1fEPi", "a::f(int*) const");
	select_function(select, "__m_MOD_f", "m::f");
	select_file(select, "/src/\xc3\xa9/f.c");
}

/* Whatever was read must come back from a binary with the same patterns. */
static void check_copy(const struct select *select)
{
	struct strbuf word = {0};
	select_set copies = {0};

	select_encode(select, &word);
	select_decode(&copies, "copy", word.data, word.length);
	if (copies.count != 1 || copies.at->patterns.count != select->patterns.count)
		abort();
	for (size_t i = 0; i < select->patterns.count; i++)
		if (strcmp(copies.at->patterns.at[i].text, select->patterns.at[i].text) != 0)
			abort();
	select_release(copies.at);
	vec_release(&copies);
	strbuf_release(&word);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	struct select select;
	select_set found = {0};
	struct lines lines;
	struct error err;

	lines_open_memory(&lines, "input", bytes, length);
	if (select_read(&select, &lines, &err) == 0) {
		use(&select);
		if (length < SELECT_LINE_LIMIT_BYTES - 2)
			check_copy(&select);
	}
	lines_close(&lines);
	select_release(&select);
	select_decode(&found, "input", (const char *)bytes, length);
	vec_each(copy, &found) {
		use(copy);
		select_release(copy);
	}
	vec_release(&found);
	return 0;
}
