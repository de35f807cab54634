/* keymap.h: a hash table that can delete, for what is in flight while a timeline is read. */
#pragma once

#include <stdbool.h>

#include "base/memory.h"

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
};

/* Where the key's value is, or NULL. Valid until the map changes. */
void **keymap_find(const struct keymap *map, struct key key);
/* Likewise, but adds a missing key, whose NULL value the caller must replace at once. */
void **keymap_place(struct keymap *map, struct key key);
/* Takes what keymap_find() gave. */
void keymap_remove(struct keymap *map, void **value);
