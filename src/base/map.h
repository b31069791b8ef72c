/* A hash table from a pair of 64-bit words to a 64-bit value. All zero is empty. */
#pragma once

#include "base/hash.h"

/* The one first word that a key may not have. */
#define MAP_VACANT UINT64_MAX

struct map_entry {
	uint64_t first, second, value;
};

struct map {
	struct map_entry *entries; /* those whose `first` is MAP_VACANT are unused */
	size_t count, capacity;
};

void map_grow(struct map *map);
void map_remove(struct map *map, uint64_t first, uint64_t second);
void map_release(struct map *map);

static inline size_t map_home(const struct map *map, uint64_t first, uint64_t second)
{
	return hash_mix(hash_mix(1, first), second) & (map->capacity - 1);
}

/* The key's entry, or the vacant one where it belongs. The map must have entries. */
static inline struct map_entry *map_probe(const struct map *map, uint64_t first, uint64_t second)
{
	for (size_t i = map_home(map, first, second);; i = (i + 1) & (map->capacity - 1)) {
		struct map_entry *entry = &map->entries[i];
		if ((entry->first == first && entry->second == second) ||
		    entry->first == MAP_VACANT)
			return entry;
	}
}

/* The key's value, or NULL. The pointer holds until the map changes. */
static inline uint64_t *map_find(const struct map *map, uint64_t first, uint64_t second)
{
	if (!map->count)
		return NULL;
	struct map_entry *entry = map_probe(map, first, second);
	return entry->first == MAP_VACANT ? NULL : &entry->value;
}

/* The key's value, which is 0 if the key is new. The pointer holds until the map changes. */
static inline uint64_t *map_slot(struct map *map, uint64_t first, uint64_t second)
{
	if (unlikely(map->count * 2 >= map->capacity))
		map_grow(map);
	struct map_entry *entry = map_probe(map, first, second);
	if (entry->first == MAP_VACANT) {
		*entry = (struct map_entry){ first, second, 0 };
		map->count++;
	}
	return &entry->value;
}

/* Two 32-bit numbers as one word of a key. */
static inline uint64_t map_pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}
