#include "analysis/storage/by_location.h"

#include "base/memory.h"

void order_by_location(index_list *order, const location_id *keys, size_t count,
		       size_t location_count)
{
	scoped(free_pointer) uint32_t *next = allocate(location_count + 1, sizeof *next);

	for (size_t i = 0; i < count; i++)
		if (keys[i] < location_count)
			next[keys[i] + 1]++;
	for (size_t key = 0; key < location_count; key++)
		next[key + 1] += next[key];
	order->count = next[location_count];
	vector_reserve(order, order->count);
	for (size_t i = 0; i < count; i++)
		if (keys[i] < location_count)
			order->items[next[keys[i]]++] = i;
}
