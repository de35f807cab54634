#include "base/heap.h"

static bool precedes(const struct heap_entry *a, const struct heap_entry *b)
{
	return a->key < b->key || (a->key == b->key && a->order < b->order);
}

void heap_push(struct heap *heap, struct heap_entry entry)
{
	size_t hole = heap->count;

	vec_add(heap);
	for (; hole && precedes(&entry, &heap->at[(hole - 1) / 2]); hole = (hole - 1) / 2)
		heap->at[hole] = heap->at[(hole - 1) / 2];
	heap->at[hole] = entry;
}

/* Past the end if there is none. */
static size_t first_child(const struct heap *heap, size_t parent)
{
	size_t child = 2 * parent + 1;

	return child +
	       (child + 1 < heap->count && precedes(&heap->at[child + 1], &heap->at[child]));
}

static void sink(struct heap *heap, struct heap_entry entry)
{
	size_t hole = 0, child;

	while ((child = first_child(heap, hole)) < heap->count &&
	       precedes(&heap->at[child], &entry)) {
		heap->at[hole] = heap->at[child];
		hole = child;
	}
	heap->at[hole] = entry;
}

void heap_pop(struct heap *heap)
{
	if (--heap->count)
		sink(heap, heap->at[heap->count]);
}

void heap_postpone(struct heap *heap, int64_t key)
{
	sink(heap, (struct heap_entry){key, heap->at[0].order, heap->at[0].item});
}

int64_t heap_lead(const struct heap *heap)
{
	if (heap->count < 2)
		return INT64_MAX;

	const struct heap_entry *second = &heap->at[first_child(heap, 0)];

	return second->key - (second->order < heap->at[0].order);
}
