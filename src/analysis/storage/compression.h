/*
 * Quick compression of records that differ little from the previous one of their kind, which their
 * first byte gives. Sizes are multiples of eight bytes.
 */
#pragma once

#include "base/macros.h"

enum {
	SQUEEZE_RECORD_LIMIT = 64
};

/* The room that `squeezed` needs, in both directions. */
static inline size_t squeeze_bound(size_t size)
{
	return size + size / 8 + sizeof(uint32_t);
}

/* Returns the squeezed size. */
size_t squeeze(uint8_t *squeezed, const uint8_t *records, size_t size, size_t record_size);
void unsqueeze(uint8_t *records, const uint8_t *squeezed, size_t size, size_t record_size);
