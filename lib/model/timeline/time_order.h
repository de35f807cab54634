/* time_order.h: puts many items in order of time, at a cost for each that does not grow. */
#pragma once

#include "base/memory.h"

/* Indexes of items, each in the low half of a key. All zeros is an empty one. */
struct time_order {
	uint64_t *keys, *spare;
	size_t count, capacity;
	int64_t least_ns;
	uint64_t bits; /* that are set in any time since then */
};

/* Empties it, for at most that many items, none of which is earlier than least_ns. */
void time_order_begin(struct time_order *order, size_t most, int64_t least_ns);

static inline void time_order_add(struct time_order *order, size_t index, int64_t time_ns)
{
	uint64_t since_ns = (uint64_t)time_ns - (uint64_t)order->least_ns;

	order->bits |= since_ns;
	order->keys[order->count++] = since_ns << 32 | index;
}

/* Each item starts with its time, an int64_t. Those of equal time stay as they were added. */
void time_order_sort(struct time_order *order, const void *items, size_t item_size);
void time_order_release(struct time_order *order);

/* Takes an array of such items, whose times are not negative, and returns one in order of time. */
void *time_sorted(void *items, size_t count, size_t item_size);

static inline uint32_t time_order_at(const struct time_order *order, size_t position)
{
	return (uint32_t)order->keys[position];
}
