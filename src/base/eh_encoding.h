/* The encodings of addresses in exception tables. Safe in a signal handler. */
#pragma once

#include "base/cursor.h"

/* How an address is stored: a format in the low four bits, what it is relative to in the rest. */
enum {
	ENCODING_WORD = 0x00,
	ENCODING_ULEB = 0x01,
	ENCODING_U16 = 0x02,
	ENCODING_U32 = 0x03,
	ENCODING_U64 = 0x04,
	ENCODING_SLEB = 0x09,
	ENCODING_S16 = 0x0a,
	ENCODING_S32 = 0x0b,
	ENCODING_S64 = 0x0c,
	ENCODING_FORMAT = 0x0f,
	ENCODING_FROM_HERE = 0x10,
	ENCODING_FROM_HEADER = 0x30,
};

/* The number as it is stored, before anything is added to it. */
static inline uint64_t cursor_encoded(struct cursor *cursor, uint8_t encoding)
{
	switch (encoding & ENCODING_FORMAT) {
	case ENCODING_S32:
		return (int32_t)cursor_unsigned(cursor, 4);
	case ENCODING_U32:
		return cursor_unsigned(cursor, 4);
	case ENCODING_S16:
		return (int16_t)cursor_unsigned(cursor, 2);
	case ENCODING_U16:
		return cursor_unsigned(cursor, 2);
	case ENCODING_WORD:
	case ENCODING_U64:
	case ENCODING_S64:
		return cursor_unsigned(cursor, 8);
	case ENCODING_ULEB:
		return cursor_uleb(cursor);
	case ENCODING_SLEB:
		return cursor_sleb(cursor);
	default:
		return cursor_fail(cursor);
	}
}
