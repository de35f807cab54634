/*
 * memory.h: allocation, growable arrays and arenas for the binary (never for the runtime).
 *
 * Nothing here returns NULL: out of memory, hpcprof says so and exits.
 */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for sort functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* The id of nothing. Every other id is an index. */
#define NONE UINT32_MAX

/* What hpcprof exits with when memory runs out. */
extern int out_of_memory_status;

#define NEVER_NULL __attribute__((returns_nonnull))
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xrealloc(void *old, size_t count, size_t size);
/* It starts on a cache line, and holds anything. */
NEVER_NULL void *xaligned(size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL PRINTF_LIKE(1) char *xformat(const char *format, ...);

/*
 * For a reader, which needs for each process the memory that the last one freed. From now on the
 * heap stays in place, and its next part is in huge pages: both save page faults.
 */
void memory_keep_heap(void);

/* A growable array; all zeros is an empty one. Growing moves the items. */
#define VEC(type) \
	struct { \
		type *at; \
		size_t count, capacity; \
	}

/* Sets the count; new items are zero. */
#define vec_resize(vec, new_count) vec_resize_bytes((vec), sizeof(*(vec)->at), (new_count))
/* Appends a zeroed item and returns it. */
#define vec_add(vec) ((__typeof__((vec)->at))vec_add_bytes((vec), sizeof(*(vec)->at)))
#define vec_each(item, vec) \
	for (__typeof__(*(vec)->at) *item = (vec)->at; item && item < (vec)->at + (vec)->count; \
	     item++)
#define vec_sort(vec, compare) \
	((vec)->count ? qsort((vec)->at, (vec)->count, sizeof(*(vec)->at), compare) : (void)0)
#define vec_release(vec) (free((vec)->at), (vec)->at = NULL, (vec)->count = (vec)->capacity = 0)

void vec_resize_bytes(void *vec, size_t item_size, size_t count);

struct any_vec {
	char *at;
	size_t count, capacity;
} __attribute__((may_alias));

/* Inline, so that a small item is zeroed by a store or two. */
NEVER_NULL static inline void *vec_add_bytes(void *untyped, size_t item_size)
{
	struct any_vec *vec = untyped;

	if (vec->count < vec->capacity)
		return __builtin_memset(vec->at + vec->count++ * item_size, 0, item_size);
	vec_resize_bytes(vec, item_size, vec->count + 1);
	return vec->at + (vec->count - 1) * item_size;
}

/* Strings that are freed together and never move. All zeros is an empty arena. */
struct arena {
	struct arena_block *newest;
	size_t used, size;
};

/* Copies length bytes and ends them with a NUL. */
NEVER_NULL char *arena_copy(struct arena *arena, const char *text, size_t length);
NEVER_NULL char *arena_string(struct arena *arena, const char *text);
NEVER_NULL PRINTF_LIKE(2) char *arena_format(struct arena *arena, const char *format, ...);
NEVER_NULL __attribute__((format(printf, 2, 0))) char *
arena_vformat(struct arena *arena, const char *format, va_list args);
void arena_release(struct arena *arena);
