/*
 * Work on many locations misses the caches at each step if it goes by time. So it is gathered in
 * batches, and each is done location by location.
 */
#pragma once

#include "base/vector.h"
#include "model/result.h"

typedef VECTOR(uint32_t) index_list;

static inline size_t batch_size(size_t location_count)
{
	return MAX(8 * location_count, 8192);
}

/*
 * Sets `order` to the indices of `keys`, by key and then as they were. Keys from `location_count`
 * on are left out.
 */
void order_by_location(index_list *order, const location_id *keys, size_t count,
		       size_t location_count);

/* The item that comes at `place` in the order. Those that follow it are fetched meanwhile. */
#define ordered_item(array, order, place)                                                     \
	(__builtin_prefetch(&(array)[(order)->items[MIN((place) + 12, (order)->count - 1)]]), \
	 &(array)[(order)->items[place]])
