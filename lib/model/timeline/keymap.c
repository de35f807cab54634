#include "model/timeline/keymap.h"

#include <string.h>

void keymap_grow(struct keymap *map)
{
	struct keymap old = *map;

	map->size = MAX(2 * old.size, 64);
	map->shift = __builtin_clzll(map->size) + 1;
	map->entries = xaligned(map->size, sizeof(*map->entries));
	memset(map->entries, 0, map->size * sizeof(*map->entries));
	for (size_t i = 0; i < old.size; i++)
		if (old.entries[i].value)
			*keymap_probe(map, old.entries[i].key) = old.entries[i];
	free(old.entries);
}

void keymap_remove(struct keymap *map, void **value)
{
	size_t mask = map->size - 1;
	size_t hole = (size_t)((char *)value - (char *)map->entries) / sizeof(*map->entries);

	/* An entry moves up into the hole unless that would put it before its home. */
	for (size_t i = (hole + 1) & mask; map->entries[i].value; i = (i + 1) & mask) {
		if (((i - keymap_home(map, map->entries[i].key)) & mask) >= ((i - hole) & mask)) {
			map->entries[hole] = map->entries[i];
			hole = i;
		}
	}
	map->entries[hole].value = NULL;
	map->count--;
}
