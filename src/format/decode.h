/* The one reader of records. */
#pragma once

#include "base/cursor.h"
#include "format/records.h"

struct record {
	enum record_kind kind;
	uint64_t ticks;
	const uint64_t *field; /* RECORD_FIELD_COUNT numbers; they hold until the next decode */
	const uint8_t *blob;
	size_t blob_size;
};

/* All zero at the start of a block. */
struct record_decoder {
	struct record_history history;
	uint64_t own_fields[RECORD_FIELD_COUNT]; /* of the kinds that are decoded only */
};

static ALWAYS_INLINE void decode_fields(struct record_decoder *decoder, struct cursor *cursor,
					uint64_t head, struct record *record)
{
	uint64_t kind = (head >> HEAD_HIGH_KIND_SHIFT) << HEAD_KIND_BITS |
			(head >> 2 & ((1 << HEAD_KIND_BITS) - 1));
	uint64_t mask = head >> HEAD_MASK_SHIFT;
	bool is_known = likely(kind < RECORD_KIND_COUNT);
	uint64_t *field = is_known ? history_predict(&decoder->history, kind) : decoder->own_fields;

	for (unsigned changed = mask & (HEAD_HAS_BLOB - 1); changed; changed &= changed - 1)
		field[__builtin_ctz(changed)] = cursor_uleb(cursor);
	if (unlikely(mask & HEAD_HAS_BLOB)) {
		record->blob_size = cursor_uleb(cursor);
		record->blob = cursor_bytes(cursor, record->blob_size);
	}
	if (is_known && RECORD_TIMED_KINDS & RECORD_BIT(kind))
		decoder->history.ticks += field[0];
	record->kind = is_known ? kind : RECORD_UNKNOWN;
	record->field = field;
}

static ALWAYS_INLINE void decode_enter(struct record_decoder *decoder, struct cursor *cursor,
				       uint64_t head)
{
	struct record_history *history = &decoder->history;
	uint32_t *predicted = &history->next_path[history_context(history)];

	if (head & ENTER_HAS_PATH)
		*predicted = cursor_uleb(cursor);
	history->ticks += head >> 3;
	history_enter(history, decoder->own_fields[0] = *predicted);
}

static ALWAYS_INLINE void decode_sample(struct record_decoder *decoder, struct cursor *cursor,
					uint64_t head)
{
	struct record_history *history = &decoder->history;

	history->sample_interval += zigzag_decode(head >> 2);
	history->ticks = history->sample_ticks += history->sample_interval;
	decoder->own_fields[0] = cursor_uleb(cursor);
	decoder->own_fields[1] = history->sample_us += zigzag_decode(cursor_uleb(cursor));
}

/* Returns false at the end of the bytes, and at a damaged record, which sets `cursor->failed`. */
static ALWAYS_INLINE bool decode_record(struct record_decoder *decoder, struct cursor *cursor,
					struct record *record)
{
	if (cursor->at == cursor->end)
		return false;

	uint64_t head = cursor_uleb(cursor);
	*record =
		(struct record){ .kind = RECORD_ENTER + (head & 3), .field = decoder->own_fields };
	if ((head & 3) == CLASS_FIELDS) {
		decode_fields(decoder, cursor, head, record);
	} else if (record->kind == RECORD_ENTER) {
		decode_enter(decoder, cursor, head);
	} else if (record->kind == RECORD_SAMPLE) {
		decode_sample(decoder, cursor, head);
	} else {
		decoder->history.ticks += head >> 2;
	}
	record->ticks = decoder->history.ticks;
	return !cursor->failed;
}
