/* ranges.h: sets of numbers as users type them: 0,4-7,100-. All zeros is the set of everything. */
#pragma once

#include <stdbool.h>

#include "base/memory.h"
#include "base/strbuf.h"

struct ranges {
	struct range {
		int64_t first, last;
	} * at;
	size_t count, capacity;
};

int ranges_parse(struct ranges *ranges, const char *text, struct error *err);
bool ranges_contain(const struct ranges *ranges, int64_t number);
/* Numbers must be added in rising order; repeats are ignored. */
void ranges_append(struct ranges *ranges, int64_t number);
/* Writes "0-3,7", with "..." in place of the ranges after the first `most`. */
void ranges_print(const struct ranges *ranges, size_t most, struct strbuf *out);
