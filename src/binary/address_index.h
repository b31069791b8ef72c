/* Values sorted by address. All zero is empty; add entries, sort once, then search. */
#pragma once

#include "base/vector.h"

struct address_entry {
	uint64_t address, value;
};

struct address_index {
	VECTOR(struct address_entry) entries;
};

static inline void address_index_add(struct address_index *index, uint64_t address, uint64_t value)
{
	vector_push(&index->entries, (struct address_entry){ address, value });
}

/* Stable, and linear in the number of entries. */
void address_index_sort(struct address_index *index);

/* The last entry at or before `address`, or NULL. */
const struct address_entry *address_index_floor(const struct address_index *index,
						uint64_t address);

/* The lowest address in the index that is above `address`, or UINT64_MAX. */
uint64_t address_index_next(const struct address_index *index, uint64_t address);

void address_index_release(struct address_index *index);

/* How many of `count` sorted items, each of which starts with its address, are not above it. */
static ALWAYS_INLINE size_t count_up_to(const void *items, size_t count, size_t item_size,
					uint64_t address)
{
	size_t low = 0;

	while (count) {
		size_t half = count / 2;
		const uint64_t *middle =
			(const void *)((const char *)items + (low + half) * item_size);
		low += *middle <= address ? count - half : 0;
		count = half;
	}
	return low;
}

#define vector_count_up_to(vector, address) \
	count_up_to((vector)->items, (vector)->count, sizeof *(vector)->items, address)
