#include "format/section.h"

#define BANNER "hpcprof "

int section_peek(struct lines *lines, struct error *err)
{
	enum { LONGEST_BANNER = 128 };
	static const char *const kinds[] = {
		[SECTION_MERGED] = "merged ",   [SECTION_NAMES] = "names ",
		[SECTION_PROFILE] = "profile ", [SECTION_TIMELINE] = "timeline ",
		[SECTION_END] = "end ",
	};
	enum section section = SECTION_MERGED;
	size_t blanks;
	long held;

	while ((held = lines_peek(lines, LONGEST_BANNER, err)) > 0 &&
	       (blanks = strspn(lines->next, " \t\r"), lines->next[blanks] == '\n')) {
		lines->next += blanks + 1;
		lines->number++;
	}
	if (held <= 0)
		return held < 0 ? -1 : SECTION_NONE;
	if (strncmp(lines->next, BANNER, MIN((size_t)held, strlen(BANNER))) != 0)
		return SECTION_FOREIGN;
	if (held < LONGEST_BANNER && !memchr(lines->next, '\n', held) &&
	    !has_prefix(lines->next, BANNER "end "))
		return SECTION_NONE;
	while (section < SECTION_OTHER && !has_prefix(lines->next + strlen(BANNER), kinds[section]))
		section++;
	return section;
}

static size_t count_lines(const char *at, size_t length)
{
	typedef unsigned char bytes __attribute__((vector_size(16)));
	size_t count = 0;

	while (length >= sizeof(bytes)) {
		bytes counts = {0}, block;

		for (int i = 0; i < UINT8_MAX && length >= sizeof(block); i++) {
			memcpy(&block, at, sizeof(block));
			counts -= (bytes)(block == '\n');
			at += sizeof(block);
			length -= sizeof(block);
		}
		for (size_t i = 0; i < sizeof(counts); i++)
			count += counts[i];
	}
	while (length--)
		count += *at++ == '\n';
	return count;
}

int section_pass(struct lines *lines, struct strbuf *text, struct error *err)
{
	static const char start[] = "\n" BANNER;
	const size_t start_length = strlen(start);
	bool passed = false;

	while (!passed) {
		long held = lines_peek(lines, 2 * start_length, err);
		const char *found;
		size_t length;

		if (held < 0)
			return -1;
		found = memmem(lines->next, held, start, start_length);
		passed = found || (size_t)held < 2 * start_length;
		/* A banner may straddle the end of what is buffered. */
		length = found ? (size_t)(found + 1 - lines->next)
			       : held - (passed ? 0 : start_length);
		if (text && text->length + length > SECTION_LIMIT_BYTES)
			return lines_fail(lines, err, "one process takes over 1 GiB, the limit");
		if (text)
			strbuf_bytes(text, lines->next, length);
		lines->number += count_lines(lines->next, length);
		lines->next += length;
	}
	return 0;
}
