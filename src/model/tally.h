/* Sums by key, for finding the largest few. All zero is empty. */
#pragma once

#include "base/map.h"
#include "base/vector.h"

struct tally_entry {
	uint64_t key;
	double sum;
};

struct tally {
	VECTOR(struct tally_entry) entries; /* in the order of first adding, until sorted */
	struct map positions;		    /* key -> position + 1 */
	double total;
};

/* Returns the entry's position. */
size_t tally_add(struct tally *tally, uint64_t key, double value);

/* Largest first. */
void tally_sort(struct tally *tally);

double tally_of(const struct tally *tally, uint64_t key);

/* All zero if the tally is empty. */
struct tally_entry tally_largest(const struct tally *tally);

void tally_release(struct tally *tally);

/* The halves of a key made by map_pair(). */
static inline uint32_t key_high(uint64_t key)
{
	return key >> 32;
}

static inline uint32_t key_low(uint64_t key)
{
	return (uint32_t)key;
}
