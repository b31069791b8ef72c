#include "base/vector.h"

#include <string.h>

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	*capacity = MAX(MAX(wanted, 8), *capacity * 2);
	return reallocate(items, *capacity, item_size);
}

void vector_release(void *vector)
{
	VECTOR(void) any;
	memcpy(&any, vector, sizeof any);
	free(any.items);
	memset(vector, 0, sizeof any);
}
