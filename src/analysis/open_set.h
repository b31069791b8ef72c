/* Items that come and go in great numbers, found by a key of two words. All zero is empty. */
#pragma once

#include "base/map.h"
#include "base/vector.h"

/* The items lie in a vector of the user's, which must have room for `count` of them. */
struct open_set {
	struct map slots; /* key -> index plus 1 */
	VECTOR(uint32_t) spare;
	size_t count;
};

/* The index for the key's item: the same as before if the key is still open. */
static inline size_t open_set_add(struct open_set *set, uint64_t first, uint64_t second)
{
	uint64_t *slot = map_slot(&set->slots, first, second);

	if (!*slot)
		*slot = set->spare.count ? set->spare.items[--set->spare.count] : ++set->count;
	return *slot - 1;
}

/* Returns false if the key is not open. The item stays valid until the next is added. */
static inline bool open_set_take(struct open_set *set, uint64_t first, uint64_t second,
				 size_t *index)
{
	const uint64_t *slot = map_find(&set->slots, first, second);

	if (!slot)
		return false;
	*index = *slot - 1;
	vector_push(&set->spare, *slot);
	map_remove(&set->slots, first, second);
	return true;
}

static inline void open_set_release(struct open_set *set)
{
	map_release(&set->slots);
	vector_release(&set->spare);
}
