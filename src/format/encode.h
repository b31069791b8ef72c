/*
 * The one writer of records. Safe in a signal handler.
 *
 * Each function writes at `at` and returns the new end. The caller provides RECORD_SIZE_LIMIT
 * bytes, plus the size of a blob.
 */
#pragma once

#include "format/records.h"

enum {
	RECORD_SIZE_LIMIT = 80
};

static ALWAYS_INLINE uint8_t *encode_uleb(uint8_t *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (uint8_t)value | 0x80;
	*at++ = (uint8_t)value;
	return at;
}

/* Moves the stream's clock to `ticks` and returns the step. The clock never runs backwards. */
static ALWAYS_INLINE uint64_t encode_step(struct record_history *history, uint64_t ticks)
{
	uint64_t step = likely(ticks > history->ticks) ? ticks - history->ticks : 0;
	history->ticks += step;
	return step;
}

static ALWAYS_INLINE uint8_t *encode_enter(uint8_t *at, struct record_history *history,
					   uint64_t ticks, uint32_t path)
{
	uint32_t *predicted = &history->next_path[history_context(history)];
	uint64_t head = encode_step(history, ticks) << 3 | CLASS_ENTER;

	history_enter(history, path);
	if (likely(*predicted == path))
		return encode_uleb(at, head);
	*predicted = path;
	return encode_uleb(encode_uleb(at, head | ENTER_HAS_PATH), path);
}

static ALWAYS_INLINE uint8_t *encode_leave(uint8_t *at, struct record_history *history,
					   uint64_t ticks)
{
	return encode_uleb(at, encode_step(history, ticks) << 2 | CLASS_LEAVE);
}

static inline uint8_t *encode_sample(uint8_t *at, struct record_history *history, uint64_t ticks,
				     uint32_t path, uint64_t cpu_us)
{
	encode_step(history, ticks);
	uint64_t interval = history->ticks - history->sample_ticks;

	at = encode_uleb(at, zigzag_encode((int64_t)(interval - history->sample_interval)) << 2 |
				     CLASS_SAMPLE);
	history->sample_ticks = history->ticks;
	history->sample_interval = interval;
	at = encode_uleb(at, path);
	at = encode_uleb(at, zigzag_encode((int64_t)(cpu_us - history->sample_us)));
	history->sample_us = cpu_us;
	return at;
}

/* A record's numbers; those left out are 0. In a timed kind the first is the absolute time. */
struct record_fields {
	uint64_t value[RECORD_FIELD_COUNT];
};
#define FIELDS(...) ((struct record_fields){ { __VA_ARGS__ } })

/* `blob` is NULL in a record without bytes. */
static ALWAYS_INLINE uint8_t *encode_record(uint8_t *at, struct record_history *history,
					    enum record_kind kind, struct record_fields fields,
					    const void *blob, size_t blob_size)
{
	uint64_t *previous = history_predict(history, kind);
	uint64_t mask = blob ? HEAD_HAS_BLOB : 0;

	if (RECORD_TIMED_KINDS & RECORD_BIT(kind))
		fields.value[0] = encode_step(history, fields.value[0]);
#pragma GCC unroll 6
	for (int i = 0; i < RECORD_FIELD_COUNT; i++)
		mask |= (uint64_t)(fields.value[i] != previous[i]) << i;

	at = encode_uleb(at, (uint64_t)(kind >> HEAD_KIND_BITS) << HEAD_HIGH_KIND_SHIFT |
				     mask << HEAD_MASK_SHIFT |
				     (kind & ((1 << HEAD_KIND_BITS) - 1)) << 2 | CLASS_FIELDS);
	if (!mask)
		return at;
#pragma GCC unroll 6
	for (int i = 0; i < RECORD_FIELD_COUNT; i++)
		if (mask >> i & 1)
			at = encode_uleb(at, previous[i] = fields.value[i]);
	if (blob) {
		at = encode_uleb(at, blob_size);
		for (size_t i = 0; i < blob_size; i++)
			*at++ = ((const uint8_t *)blob)[i];
	}
	return at;
}
