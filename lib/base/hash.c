#include "base/hash.h"

static uint64_t mix(uint64_t value)
{
	__uint128_t product = (__uint128_t)value * UINT64_C(0x9e3779b97f4a7c15);

	return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

/* The key's entry, or the free one where it belongs. */
static struct idmap_entry *probe(const struct idmap *map, uint64_t key)
{
	for (size_t slot = mix(key);; slot++) {
		struct idmap_entry *entry = &map->entries[slot & map->mask];

		if (entry->key == key || entry->id == NONE)
			return entry;
	}
}

static void grow(struct idmap *map)
{
	struct idmap old = *map;
	size_t size = old.entries ? 2 * (old.mask + 1) : 16;

	map->mask = size - 1;
	map->entries = memset(xrealloc(NULL, size, sizeof(*map->entries)), 0xff,
			      size * sizeof(*map->entries));
	for (size_t i = 0; old.entries && i <= old.mask; i++)
		if (old.entries[i].id != NONE)
			*probe(map, old.entries[i].key) = old.entries[i];
	free(old.entries);
}

uint32_t idmap_get(const struct idmap *map, uint64_t key)
{
	return map->entries ? probe(map, key)->id : NONE;
}

uint32_t idmap_intern(struct idmap *map, uint64_t key, uint32_t fresh)
{
	if (!map->entries || map->count > map->mask / 2)
		grow(map);
	struct idmap_entry *entry = probe(map, key);

	if (entry->id == NONE) {
		*entry = (struct idmap_entry){key, fresh};
		map->count++;
	}
	return entry->id;
}

void idmap_release(struct idmap *map)
{
	free(map->entries);
	*map = (struct idmap){0};
}

uint64_t hash_bytes(const void *bytes, size_t length)
{
	const unsigned char *at = bytes;
	uint64_t hash = mix(length + 1), word;

	for (; length >= sizeof(word); at += sizeof(word), length -= sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		hash = mix(hash ^ word);
	}
	if (at > (const unsigned char *)bytes) /* the last word again, in part */
		memcpy(&word, at + length - sizeof(word), sizeof(word));
	else
		for (word = 0; length; length--)
			word = word << 8 | *at++;
	return mix(hash ^ word);
}

/* Strings whose hashes collide take the keys that follow. Leaves the free key in *key. */
static uint32_t find_string(const struct strtab *table, const void *bytes, size_t length,
			    uint64_t *key)
{
	for (*key = hash_bytes(bytes, length);; ++*key) {
		uint32_t id = idmap_get(&table->ids, *key);

		if (id == NONE || (table->strings.at[id].length == length &&
				   bytes_equal(table->strings.at[id].text, bytes, length)))
			return id;
	}
}

uint32_t strtab_find(const struct strtab *table, const void *bytes, size_t length)
{
	uint64_t key;

	return find_string(table, bytes, length, &key);
}

uint32_t strtab_intern(struct strtab *table, const void *bytes, size_t length)
{
	uint64_t key;
	uint32_t id = find_string(table, bytes, length, &key);

	if (id != NONE)
		return id;
	*vec_add(&table->strings) =
		(struct strtab_entry){arena_copy(&table->arena, bytes, length), (uint32_t)length};
	return idmap_intern(&table->ids, key, (uint32_t)table->strings.count - 1);
}

const char *strtab_string(struct strtab *table, const char *text)
{
	uint32_t id = strtab_intern(table, text, strlen(text));

	return table->strings.at[id].text;
}

void strtab_release(struct strtab *table)
{
	vec_release(&table->strings);
	idmap_release(&table->ids);
	arena_release(&table->arena);
}
