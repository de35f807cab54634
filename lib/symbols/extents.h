/* extents.h: finds which of many address ranges holds an address. All zeros is an empty set. */
#pragma once

#include "base/memory.h"

struct extent {
	uint64_t start, end;
	uint64_t value; /* the owner's */
	uint64_t reach; /* the furthest end of this extent and those before it */
};

struct extents {
	struct extent *at;
	size_t count, capacity;
};

void extents_add(struct extents *extents, uint64_t start, uint64_t end, uint64_t value);
/* Call it after adding or changing extents. Those that start together stay in order of adding. */
void extents_sort(struct extents *extents);
/* Of the extents that hold the address, the last in that order; NULL if there is none. */
const struct extent *extents_find(const struct extents *extents, uint64_t address);
