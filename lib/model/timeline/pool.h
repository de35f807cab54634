/* pool.h: items of one size that come and go quickly, and lie close together. */
#pragma once

#include "base/memory.h"

/* All zeros is an empty one. */
struct pool {
	struct spare_item {
		struct spare_item *next;
	} __attribute__((may_alias)) * spare;
	VEC(void *) blocks;
};

void pool_grow(struct pool *pool, size_t item_size);
/* Frees the items that are still in use too. */
void pool_release(struct pool *pool);

static inline void pool_put(struct pool *pool, void *item)
{
	((struct spare_item *)item)->next = pool->spare;
	pool->spare = item;
}

/* The item holds anything. */
static inline void *pool_take(struct pool *pool, size_t item_size)
{
	if (!pool->spare)
		pool_grow(pool, item_size);

	struct spare_item *item = pool->spare;

	pool->spare = item->next;
	return item;
}
