/*
 * Bounded reading of little-endian bytes. Failure sticks, so a decoder checks `failed` once per
 * record, before it uses any value. Safe in a signal handler.
 */
#pragma once

#include "base/macros.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tarry needs a little-endian machine");

struct cursor {
	const uint8_t *at, *end;
	bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
	return (struct cursor){ .at = bytes, .end = (const uint8_t *)bytes + size };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return cursor->end - cursor->at;
}

static inline uint64_t cursor_fail(struct cursor *cursor)
{
	cursor->failed = true;
	cursor->at = cursor->end;
	return 0;
}

/* Steps over `size` bytes and returns the first, or NULL. */
static inline const uint8_t *cursor_bytes(struct cursor *cursor, uint64_t size)
{
	if (unlikely(size > cursor_left(cursor))) {
		cursor_fail(cursor);
		return NULL;
	}
	cursor->at += size;
	return cursor->at - size;
}

/* An unsigned number of 1 to 8 bytes. */
static ALWAYS_INLINE uint64_t cursor_unsigned(struct cursor *cursor, size_t size)
{
	const uint8_t *bytes = cursor_bytes(cursor, size);
	uint64_t value = 0;

	while (bytes && size--)
		value = value << 8 | bytes[size];
	return value;
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	return likely(cursor->at < cursor->end) ? *cursor->at++ : cursor_fail(cursor);
}

static ALWAYS_INLINE uint64_t cursor_uleb(struct cursor *cursor)
{
	if (likely(cursor->at < cursor->end && *cursor->at < 0x80))
		return *cursor->at++;

	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
		uint8_t byte = *cursor->at++;
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	return cursor_fail(cursor);
}

static inline int64_t cursor_sleb(struct cursor *cursor)
{
	const uint8_t *start = cursor->at;
	uint64_t value = cursor_uleb(cursor);
	size_t bits = 7 * (size_t)(cursor->at - start);

	if (!cursor->failed && bits < 64 && (cursor->at[-1] & 0x40))
		value |= UINT64_MAX << bits;
	return (int64_t)value;
}
