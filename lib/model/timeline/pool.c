#include "model/timeline/pool.h"

enum { BLOCK_ITEMS = 256, CACHE_LINE_BYTES = 64 };

void pool_grow(struct pool *pool, size_t item_size)
{
	char *block = *vec_add(&pool->blocks) =
		xrealloc(NULL, BLOCK_ITEMS * item_size + CACHE_LINE_BYTES, 1);

	block += -(uintptr_t)block % CACHE_LINE_BYTES;
	for (size_t i = BLOCK_ITEMS; i--;)
		pool_put(pool, block + i * item_size);
}

void pool_release(struct pool *pool)
{
	vec_each(block, &pool->blocks)
		free(*block);
	vec_release(&pool->blocks);
}
