/* Items that come and go in great numbers, found by a key of two words. All zero is empty. */
#pragma once

#include "base/map.h"
#include "base/vector.h"

enum {
	OPEN_SET_SEATS = 256
};

/*
 * The items lie in a vector of the user's, which must have room for `count` of them. Keys mostly
 * count up in their second word, so each has a seat that is likely to be free, and needs no search.
 */
struct open_set {
	struct map_entry seats[OPEN_SET_SEATS]; /* key -> index plus 1, or 0 if the seat is free */
	struct map unseated;			/* the same, for those whose seat was taken */
	VECTOR(uint32_t) spare;
	size_t count;
};

static ALWAYS_INLINE struct map_entry *open_set_seat(struct open_set *set, uint64_t first,
						     uint64_t second)
{
	return &set->seats[(hash_mix(0, first) + second) % OPEN_SET_SEATS];
}

static ALWAYS_INLINE bool seat_holds(const struct map_entry *seat, uint64_t first, uint64_t second)
{
	return seat->value && seat->first == first && seat->second == second;
}

/* The index for the key's item: the same as before if the key is still open. */
static ALWAYS_INLINE size_t open_set_add(struct open_set *set, uint64_t first, uint64_t second)
{
	struct map_entry *seat = open_set_seat(set, first, second);
	uint64_t *slot = &seat->value;

	if (likely(!seat->value && !map_find(&set->unseated, first, second)))
		*seat = (struct map_entry){ first, second };
	else if (!seat_holds(seat, first, second))
		slot = map_slot(&set->unseated, first, second);
	if (!*slot)
		*slot = set->spare.count ? set->spare.items[--set->spare.count] : ++set->count;
	return *slot - 1;
}

/* Returns false if the key is not open. The item stays valid until the next is added. */
static ALWAYS_INLINE bool open_set_take(struct open_set *set, uint64_t first, uint64_t second,
					size_t *index)
{
	struct map_entry *seat = open_set_seat(set, first, second);
	bool seated = seat_holds(seat, first, second);
	const uint64_t *slot =
		likely(seated) ? &seat->value : map_find(&set->unseated, first, second);

	if (!slot)
		return false;
	*index = *slot - 1;
	vector_push(&set->spare, *slot);
	if (seated)
		seat->value = 0;
	else
		map_remove(&set->unseated, first, second);
	return true;
}

static inline void open_set_release(struct open_set *set)
{
	map_release(&set->unseated);
	vector_release(&set->spare);
}
