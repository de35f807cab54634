/* align.h: pairs the lines of a function before and after an edit that may have shifted them. */
#pragma once

#include "base/memory.h"

struct weighed_line {
	int64_t line;
	double weight;
};

/* Both lists rise by line. Sets partner[i] to the index in b of a[i]'s line, or NONE. */
void align_lines(const struct weighed_line *a, size_t a_count, const struct weighed_line *b,
		 size_t b_count, uint32_t *partner);
/* The same, where nothing has shifted. */
void pair_equal_lines(const struct weighed_line *a, size_t a_count, const struct weighed_line *b,
		      size_t b_count, uint32_t *partner);
