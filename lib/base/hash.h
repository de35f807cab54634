/* hash.h: the two hash tables. All zeros is an empty one; neither deletes. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "base/memory.h"

/* From 64-bit keys to ids. */
struct idmap {
	struct idmap_entry {
		uint64_t key;
		uint32_t id;
	} * entries;
	size_t count, mask;
};

static inline uint64_t id_pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

/* NONE if the key is absent. */
uint32_t idmap_get(const struct idmap *map, uint64_t key);
/* Returns the key's id; a new key gets `fresh`. */
uint32_t idmap_intern(struct idmap *map, uint64_t key, uint32_t fresh);
void idmap_release(struct idmap *map);

/*
 * For a tree in a VEC whose items have a `parent`: the id of the child whose `field` is `value`, or
 * the VEC's count if the caller must append it. A child that comes right after its parent, as most
 * do, is found there and takes no entry in the map.
 */
#define idmap_child(map, tree, parent_id, field, value) \
	({ \
		uint32_t next_ = (parent_id) + 1; \
		next_ == (tree)->count || ((tree)->at[next_].parent == (parent_id) && \
					   (tree)->at[next_].field == (value)) \
			? next_ \
			: idmap_intern(map, id_pair(parent_id, value), (uint32_t)(tree)->count); \
	})

/* Names are mostly so short that calling memcmp() costs more than comparing them. */
static inline bool bytes_equal(const char *a, const char *b, size_t length)
{
	if (length < 8 || length > 32)
		return !length || !memcmp(a, b, length);
	if (length <= 16)
		return !memcmp(a, b, 8) && !memcmp(a + length - 8, b + length - 8, 8);
	return !memcmp(a, b, 16) && !memcmp(a + length - 16, b + length - 16, 16);
}

/* Numbers byte strings in order of first sight, and keeps one copy of each, NUL-terminated. */
struct strtab {
	VEC(struct strtab_entry {
		const char *text;
		uint32_t length;
	}) strings;
	struct idmap ids;
	struct arena arena;
};

uint32_t strtab_intern(struct strtab *table, const void *bytes, size_t length);
/* NONE if the string is absent. */
uint32_t strtab_find(const struct strtab *table, const void *bytes, size_t length);
/* The table's own copy: equal strings give equal pointers. */
const char *strtab_string(struct strtab *table, const char *text);
void strtab_release(struct strtab *table);

uint64_t hash_bytes(const void *bytes, size_t length);
