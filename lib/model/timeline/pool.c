#include "model/timeline/pool.h"

enum { BLOCK_ITEMS = 256 };

void pool_grow(struct pool *pool, size_t item_size)
{
	char *block = *vec_add(&pool->blocks) = xaligned(BLOCK_ITEMS, item_size);

	for (size_t i = BLOCK_ITEMS; i--;)
		pool_put(pool, block + i * item_size);
}

void pool_release(struct pool *pool)
{
	vec_each(block, &pool->blocks)
		free(*block);
	vec_release(&pool->blocks);
}
