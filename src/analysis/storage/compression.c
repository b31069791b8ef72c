#include "analysis/storage/compression.h"

#include <string.h>

#include "format/records.h"

/*
 * Each 32-bit word becomes its difference from the same word of the previous record of its kind, in
 * zero to four bytes. One byte before each two words holds their lengths. A record's first word
 * tells its kind, so it is predicted by what followed the previous record's kind last time.
 */
enum {
	KINDS = 8,
	WORD_LIMIT = COMPRESSED_RECORD_LIMIT / sizeof(uint32_t),
};

struct history {
	uint32_t words[KINDS][WORD_LIMIT];
	uint32_t *row; /* of the record in hand; before its first word, of the previous record */
};

static ALWAYS_INLINE void learn(struct history *history, size_t column, uint32_t word)
{
	history->row[column] = word;
	if (!column)
		history->row = history->words[word % KINDS];
}

size_t compress_records(uint8_t *compressed, const uint8_t *records, size_t size,
			size_t record_size)
{
	struct history history = { .row = history.words[0] };
	uint8_t *at = compressed, *lengths = at;

	for (const uint8_t *end = records + size; records < end;)
		for (size_t column = 0; column < record_size / sizeof(uint32_t); column++) {
			uint32_t word;
			memcpy(&word, records, sizeof word);
			records += sizeof word;
			uint32_t code = zigzag_encode((int32_t)(word - history.row[column]));
			unsigned length = code ? (39 - __builtin_clz(code)) / 8 : 0;
			if (column % 2 == 0)
				*(lengths = at++) = length;
			else
				*lengths |= length << 4;
			memcpy(at, &code, sizeof code);
			at += length;
			learn(&history, column, word);
		}
	return at - compressed;
}

void decompress_records(uint8_t *records, const uint8_t *compressed, size_t size,
			size_t record_size)
{
	struct history history = { .row = history.words[0] };
	unsigned lengths = 0;

	for (const uint8_t *end = records + size; records < end;)
		for (size_t column = 0; column < record_size / sizeof(uint32_t); column++) {
			uint32_t code;
			lengths = column % 2 ? lengths >> 4 : *compressed++;
			unsigned length = MIN(lengths % 16, sizeof code);
			memcpy(&code, compressed, sizeof code);
			compressed += length;
			code &= (UINT64_C(1) << 8 * length) - 1;
			uint32_t word = history.row[column] + (uint32_t)zigzag_decode(code);
			memcpy(records, &word, sizeof word);
			records += sizeof word;
			learn(&history, column, word);
		}
}
