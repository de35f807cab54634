/* hash.h: the two hash tables. All zeros is an empty one; neither deletes. */
#pragma once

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
