/*
 * Quick compression of records that differ little from the previous one of their kind, which their
 * first byte gives. Sizes are multiples of eight bytes.
 */
#pragma once

#include "base/macros.h"

enum {
	COMPRESSED_RECORD_LIMIT = 64
};

/* The room that `compressed` needs, in both directions. */
static inline size_t compressed_size_bound(size_t size)
{
	return size + size / 8 + sizeof(uint32_t);
}

/* Returns the compressed size. */
size_t compress_records(uint8_t *compressed, const uint8_t *records, size_t size,
			size_t record_size);
void decompress_records(uint8_t *records, const uint8_t *compressed, size_t size,
			size_t record_size);
