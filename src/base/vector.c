#include "base/vector.h"

#include <string.h>

/* Each of a great many ranks may have a vector of one large item. */
enum {
	FIRST_ITEMS = 8,
	FIRST_BYTES = 256
};

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	size_t least = MIN(FIRST_ITEMS, FIRST_BYTES / item_size + 1);

	*capacity = MAX(MAX(wanted, least), *capacity * 2);
	return reallocate(items, *capacity, item_size);
}

void vector_release(void *vector)
{
	VECTOR(void) any;
	memcpy(&any, vector, sizeof any);
	free(any.items);
	memset(vector, 0, sizeof any);
}
