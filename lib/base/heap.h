/* heap.h: a priority queue; the least key is first, and among equals the least order. */
#pragma once

#include <stdbool.h>

#include "base/memory.h"

struct heap_entry {
	int64_t key;
	uint64_t order;
	void *item;
};

/* All zeros is an empty one; vec_release() frees it. at[0] is the first entry. */
struct heap {
	struct heap_entry *at;
	size_t count, capacity;
};

void heap_push(struct heap *heap, struct heap_entry entry);
void heap_pop(struct heap *heap);
/* Gives the first entry a greater key. */
void heap_postpone(struct heap *heap, int64_t key);
/* The greatest key with which the first entry would stay first. */
int64_t heap_lead(const struct heap *heap);
