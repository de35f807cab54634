#include "model/timeline/keymap.h"

static size_t home_of(const struct keymap *map, struct key key)
{
	uint64_t hash = key.a * 0x9e3779b97f4a7c15 + key.b * 0xc2b2ae3d27d4eb4f + key.c;

	hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
	return (hash >> 32) & (map->size - 1);
}

static struct keymap_entry *probe(const struct keymap *map, struct key key)
{
	for (size_t i = home_of(map, key);; i = (i + 1) & (map->size - 1)) {
		struct keymap_entry *entry = &map->entries[i];

		if (!entry->value ||
		    (entry->key.a == key.a && entry->key.b == key.b && entry->key.c == key.c))
			return entry;
	}
}

void **keymap_find(const struct keymap *map, struct key key)
{
	struct keymap_entry *entry = map->count ? probe(map, key) : NULL;

	return entry && entry->value ? &entry->value : NULL;
}

static void grow(struct keymap *map)
{
	struct keymap old = *map;

	map->size = MAX(2 * old.size, 64);
	map->entries = xcalloc(map->size, sizeof(*map->entries));
	for (size_t i = 0; i < old.size; i++)
		if (old.entries[i].value)
			*probe(map, old.entries[i].key) = old.entries[i];
	free(old.entries);
}

void **keymap_place(struct keymap *map, struct key key)
{
	if (2 * map->count >= map->size)
		grow(map);

	struct keymap_entry *entry = probe(map, key);

	map->count += !entry->value;
	entry->key = key;
	return &entry->value;
}

void keymap_remove(struct keymap *map, void **value)
{
	size_t mask = map->size - 1;
	size_t hole = (size_t)((char *)value - (char *)map->entries) / sizeof(*map->entries);

	/* An entry moves up into the hole unless that would put it before its home. */
	for (size_t i = (hole + 1) & mask; map->entries[i].value; i = (i + 1) & mask) {
		if (((i - home_of(map, map->entries[i].key)) & mask) >= ((i - hole) & mask)) {
			map->entries[hole] = map->entries[i];
			hole = i;
		}
	}
	map->entries[hole].value = NULL;
	map->count--;
}
