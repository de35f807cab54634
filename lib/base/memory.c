#include "base/memory.h"

#include <malloc.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/strbuf.h"

int out_of_memory_status = 2;

NEVER_NULL static void *checked(void *block)
{
	if (!block) {
		fputs("hpcprof: out of memory\n", stderr);
		_exit(out_of_memory_status);
	}
	return block;
}

/* Filling a large block takes longer in page faults than in work, unless its pages are huge. */
NEVER_NULL static void *with_huge_pages(void *block, size_t bytes)
{
	enum { LARGE_BYTES = 4 << 20 };

	if (bytes >= LARGE_BYTES) {
		size_t offset = (uintptr_t)block % (size_t)getpagesize();

		/* All of its mapping, or realloc() could no longer move that in one piece. */
		madvise((char *)block - offset, offset + malloc_usable_size(block), MADV_HUGEPAGE);
	}
	return block;
}

void *xcalloc(size_t count, size_t size)
{
	return with_huge_pages(checked(calloc(MAX(count, 1), MAX(size, 1))), count * size);
}

void *xrealloc(void *old, size_t count, size_t size)
{
	return with_huge_pages(checked(reallocarray(old, MAX(count, 1), MAX(size, 1))),
			       count * size);
}

void memory_keep_heap(void)
{
	enum { KEPT_BYTES = 32 << 20, MAPPED_FROM_BYTES = 16 << 20, BLOCK_BYTES = 15 << 20 };

	mallopt(M_MMAP_THRESHOLD, MAPPED_FROM_BYTES);
	mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
	void *blocks[] = {malloc(BLOCK_BYTES), malloc(BLOCK_BYTES)};

	for (size_t i = 0; i < COUNT_OF(blocks); i++)
		if (blocks[i])
			free(with_huge_pages(blocks[i], BLOCK_BYTES));
}

void *xaligned(size_t count, size_t size)
{
	enum { CACHE_LINE_BYTES = 64 };
	void *block = NULL;
	size_t bytes;

	if (!__builtin_mul_overflow(MAX(count, 1), size, &bytes) &&
	    posix_memalign(&block, CACHE_LINE_BYTES, bytes) == 0)
		return block;
	return checked(NULL);
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xformat(const char *format, ...)
{
	struct strbuf text = {0};
	va_list args;

	va_start(args, format);
	strbuf_vformat(&text, format, args);
	va_end(args);
	return strbuf_text(&text);
}

void vec_resize_bytes(void *untyped, size_t item_size, size_t count)
{
	struct any_vec *vec = untyped;

	if (count > vec->capacity) {
		vec->capacity = MAX(count, MAX(vec->capacity * 2, 4));
		vec->at = xrealloc(vec->at, vec->capacity, item_size);
	}
	if (count > vec->count)
		memset(vec->at + vec->count * item_size, 0, (count - vec->count) * item_size);
	vec->count = count;
}

struct arena_block {
	struct arena_block *older;
	char bytes[];
};

char *arena_copy(struct arena *arena, const char *text, size_t length)
{
	enum { FIRST_BLOCK = 512, LARGEST_BLOCK = 64 << 10 };

	if (!arena->newest || arena->size - arena->used <= length) {
		size_t size =
			MAX(length + 1, MIN(MAX(arena->size * 2, FIRST_BLOCK), LARGEST_BLOCK));
		struct arena_block *block = xrealloc(NULL, 1, sizeof(*block) + size);

		block->older = arena->newest;
		*arena = (struct arena){.newest = block, .size = size};
	}
	char *copy = arena->newest->bytes + arena->used;

	if (length)
		memcpy(copy, text, length);
	copy[length] = '\0';
	arena->used += length + 1;
	return copy;
}

char *arena_string(struct arena *arena, const char *text)
{
	return arena_copy(arena, text, strlen(text));
}

char *arena_vformat(struct arena *arena, const char *format, va_list args)
{
	struct strbuf text = {0};

	strbuf_vformat(&text, format, args);
	char *copy = arena_copy(arena, text.data, text.length);

	strbuf_release(&text);
	return copy;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *copy = arena_vformat(arena, format, args);

	va_end(args);
	return copy;
}

void arena_release(struct arena *arena)
{
	while (arena->newest) {
		struct arena_block *older = arena->newest->older;

		free(arena->newest);
		arena->newest = older;
	}
	*arena = (struct arena){0};
}
