/* keymap.h: a hash table that can delete, for what is in flight while a timeline is read. */
#pragma once

#include <stdbool.h>

#include "base/memory.h"

/* For what is on every step's way; and gcc drops a call of a function that only prefetches. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

struct key {
	uint64_t a, b, c;
};

/* All zeros is an empty one. An entry without a value is free. */
struct keymap {
	struct keymap_entry {
		struct key key;
		void *value;
	} * entries;
	size_t count, size;
	int shift; /* that leaves an index of a hash */
};

void keymap_grow(struct keymap *map);
/* Takes what keymap_find() gave. */
void keymap_remove(struct keymap *map, void **value);

static inline size_t keymap_home(const struct keymap *map, struct key key)
{
	return (key.a * 0x9e3779b97f4a7c15 + key.b * 0xc2b2ae3d27d4eb4f +
		key.c * 0xd6e8feb86659fd93) >>
	       map->shift;
}

static inline struct keymap_entry *keymap_probe(const struct keymap *map, struct key key)
{
	for (size_t i = keymap_home(map, key);; i = (i + 1) & (map->size - 1)) {
		struct keymap_entry *entry = &map->entries[i];

		if (!entry->value ||
		    (entry->key.a == key.a && entry->key.b == key.b && entry->key.c == key.c))
			return entry;
	}
}

static ALWAYS_INLINE void keymap_prefetch(const struct keymap *map, struct key key)
{
	if (map->size)
		__builtin_prefetch(&map->entries[keymap_home(map, key)]);
}

/* Where the key's value is, or NULL. Valid until the map changes. */
static inline void **keymap_find(const struct keymap *map, struct key key)
{
	struct keymap_entry *entry = map->count ? keymap_probe(map, key) : NULL;

	return entry && entry->value ? &entry->value : NULL;
}

/* Likewise, but adds a missing key, whose NULL value the caller must replace at once. */
static inline void **keymap_place(struct keymap *map, struct key key)
{
	if (2 * map->count >= map->size)
		keymap_grow(map);

	struct keymap_entry *entry = keymap_probe(map, key);

	map->count += !entry->value;
	entry->key = key;
	return &entry->value;
}
