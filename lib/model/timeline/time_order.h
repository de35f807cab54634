/* time_order.h: puts many items in order of time, at a cost for each that does not grow. */
#pragma once

#include "base/memory.h"

/* Indexes of items, each in the low half of a word. All zeros is an empty one. */
struct time_order {
	VEC(uint64_t) keys, spare;
};

/* Appends the indexes from `first` on. */
void time_order_add(struct time_order *order, size_t first, size_t count);
/* Each item starts with its time, an int64_t. Those of equal time stay as they were added. */
void time_order_sort(struct time_order *order, const void *items, size_t item_size);
void time_order_release(struct time_order *order);

static inline uint32_t time_order_at(const struct time_order *order, size_t position)
{
	return (uint32_t)order->keys.at[position];
}
