#include "binary/address_index.h"

enum {
	DIGIT_BITS = 8,
	DIGIT_COUNT = 1 << DIGIT_BITS
};

static void sort_by_digit(const struct address_entry *from, struct address_entry *to, size_t count,
			  unsigned shift)
{
	size_t place[DIGIT_COUNT + 1] = { 0 };

	for (size_t i = 0; i < count; i++)
		place[(from[i].address >> shift) % DIGIT_COUNT + 1]++;
	for (size_t digit = 1; digit < DIGIT_COUNT; digit++)
		place[digit] += place[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[place[(from[i].address >> shift) % DIGIT_COUNT]++] = from[i];
}

/* A radix sort: qsort() on a big library's symbols takes longer than all else in a report. */
void address_index_sort(struct address_index *index)
{
	struct address_entry *entries = index->entries.items;
	size_t count = index->entries.count;
	uint64_t varying_bits = 0;
	bool sorted = true;

	for (size_t i = 1; i < count; i++) {
		varying_bits |= entries[i].address ^ entries[0].address;
		sorted &= entries[i - 1].address <= entries[i].address;
	}
	if (sorted)
		return;

	struct address_entry *spare = allocate(count, sizeof *spare);
	for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
		if ((varying_bits >> shift) % DIGIT_COUNT == 0)
			continue;
		struct address_entry *from = entries;
		sort_by_digit(from, spare, count, shift);
		entries = spare;
		spare = from;
	}
	free(spare);
	index->entries.items = entries;
	index->entries.capacity = count;
}

const struct address_entry *address_index_floor(const struct address_index *index, uint64_t address)
{
	size_t count = vector_count_up_to(&index->entries, address);

	return count ? &index->entries.items[count - 1] : NULL;
}

uint64_t address_index_next(const struct address_index *index, uint64_t address)
{
	size_t count = vector_count_up_to(&index->entries, address);

	return count < index->entries.count ? index->entries.items[count].address : UINT64_MAX;
}

void address_index_release(struct address_index *index)
{
	vector_release(&index->entries);
}
