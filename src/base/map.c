#include "base/map.h"

#include <string.h>

#include "base/memory.h"

void map_grow(struct map *map)
{
	struct map old = *map;

	map->capacity = old.capacity ? old.capacity * 2 : 8;
	map->entries = reallocate(NULL, map->capacity, sizeof *map->entries);
	memset(map->entries, 0xff, map->capacity * sizeof *map->entries);
	for (size_t i = 0; i < old.capacity; i++)
		if (old.entries[i].first != MAP_VACANT)
			*map_probe(map, old.entries[i].first, old.entries[i].second) =
				old.entries[i];
	free(old.entries);
}

void map_remove(struct map *map, uint64_t first, uint64_t second)
{
	if (!map->count)
		return;
	size_t mask = map->capacity - 1, hole = map_probe(map, first, second) - map->entries;
	if (map->entries[hole].first == MAP_VACANT)
		return;

	/* Move up the entries that a probe could no longer reach across the hole. */
	for (size_t i = (hole + 1) & mask; map->entries[i].first != MAP_VACANT;
	     i = (i + 1) & mask) {
		size_t home = map_home(map, map->entries[i].first, map->entries[i].second);
		if (((i - home) & mask) >= ((i - hole) & mask)) {
			map->entries[hole] = map->entries[i];
			hole = i;
		}
	}
	map->entries[hole].first = MAP_VACANT;
	map->count--;
}

void map_release(struct map *map)
{
	free(map->entries);
	*map = (struct map){ 0 };
}
