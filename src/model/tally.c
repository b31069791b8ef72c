#include "model/tally.h"

size_t tally_add(struct tally *tally, uint64_t key, double value)
{
	uint64_t *position = map_slot(&tally->positions, 0, key);

	if (!*position) {
		vector_push(&tally->entries, (struct tally_entry){ key });
		*position = tally->entries.count;
	}
	tally->entries.items[*position - 1].sum += value;
	tally->total += value;
	return *position - 1;
}

static int compare_entries(const void *left, const void *right)
{
	const struct tally_entry *a = left, *b = right;

	return a->sum != b->sum ? COMPARE(b->sum, a->sum) : COMPARE(a->key, b->key);
}

void tally_sort(struct tally *tally)
{
	vector_sort(&tally->entries, compare_entries);
	for (size_t i = 0; i < tally->entries.count; i++)
		*map_slot(&tally->positions, 0, tally->entries.items[i].key) = i + 1;
}

double tally_of(const struct tally *tally, uint64_t key)
{
	const uint64_t *position = map_find(&tally->positions, 0, key);

	return position ? tally->entries.items[*position - 1].sum : 0;
}

struct tally_entry tally_largest(const struct tally *tally)
{
	const struct tally_entry *largest = NULL;

	vector_each(entry, &tally->entries)
		if (!largest || compare_entries(entry, largest) < 0)
			largest = entry;
	return largest ? *largest : (struct tally_entry){ 0 };
}

void tally_release(struct tally *tally)
{
	vector_release(&tally->entries);
	map_release(&tally->positions);
	tally->total = 0;
}
