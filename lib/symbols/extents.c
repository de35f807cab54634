#include "symbols/extents.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

void extents_add(struct extents *extents, uint64_t start, uint64_t end, uint64_t value)
{
	*vec_add(extents) = (struct extent){start, end, value};
}

static void sort_by_digit(const struct extent *from, struct extent *to, size_t count, int shift)
{
	size_t next[DIGITS + 1] = {0};

	for (size_t i = 0; i < count; i++)
		next[(from[i].start >> shift) % DIGITS + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		next[digit] += next[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[next[(from[i].start >> shift) % DIGITS]++] = from[i];
}

/* A radix sort: with qsort, a large program's symbols take longer to order than to read. */
void extents_sort(struct extents *extents)
{
	struct extent *spare = xrealloc(NULL, extents->count + 1, sizeof(*spare));
	uint64_t varying = 0, reach = 0;

	vec_each(extent, extents)
		varying |= extent->start ^ extents->at[0].start;
	for (int shift = 0; shift < 64 && varying >> shift; shift += DIGIT_BITS) {
		struct extent *sorted = spare;

		sort_by_digit(extents->at, sorted, extents->count, shift);
		spare = extents->at;
		extents->at = sorted;
		extents->capacity = extents->count;
	}
	free(spare);
	vec_each(extent, extents)
		extent->reach = reach = MAX(reach, extent->end);
}

const struct extent *extents_find(const struct extents *extents, uint64_t address)
{
	size_t low = 0, high = extents->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (extents->at[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	while (low-- && extents->at[low].reach > address)
		if (extents->at[low].end > address)
			return &extents->at[low];
	return NULL;
}
