/*
 * Event streams kept compactly in a temporary file, for inputs that cannot have all their streams
 * open at once. One thread writes a stream; any number of streams may be written at a time.
 */
#pragma once

#include <stdatomic.h>

#include "format/encode.h"
#include "model/trace.h"

enum {
	TAPE_BLOCK_SIZE = 16 << 10,
	TAPE_EVENT_LIMIT = 128, /* bytes that one event can take */
	TAPE_KIND_LIMIT = 40,
	TAPE_WORDS = (sizeof(struct event) - offsetof(struct event, message)) / sizeof(uint64_t),
};

/* The most that a time may be. */
#define TAPE_TICKS_LIMIT (UINT64_MAX >> 2)

/* Events are written before the tree exists, so they name places by the writer's own numbers. */
struct tape_place {
	node_id node;
	uint8_t call_role;
};

struct tape_extent {
	uint64_t offset;
	uint32_t size;
};

/* All zero is empty. */
struct taped_stream {
	VECTOR(struct tape_extent) blocks;
	const struct tape_place *places; /* set before reading; the caller's */
};

struct tape {
	int descriptor;
	atomic_uint_least64_t size;
	atomic_int write_errno;
};

struct error *tape_open(struct tape *tape);
/* Whether all that was written is there. */
struct error *tape_check(const struct tape *tape);
void tape_release(struct tape *tape);

/* Events of a kind are stored as their difference from the one before. */
struct tape_history {
	uint64_t ticks;
	uint64_t words[TAPE_KIND_LIMIT][TAPE_WORDS];
};

struct tape_writer {
	uint8_t *at;
	struct tape *tape;
	struct taped_stream *stream;
	struct tape_history history;
	uint8_t block[TAPE_BLOCK_SIZE];
};

void tape_writer_start(struct tape_writer *writer, struct tape *tape, struct taped_stream *stream);
/* Also ends a stream. */
void tape_writer_flush(struct tape_writer *writer);

/* Times must not fall. An event's `node` is a place. Enter and leave have their own functions. */
void tape_event(struct tape_writer *writer, const struct event *event);

/* Starts an event: makes room for it, and writes its class and time. */
static ALWAYS_INLINE uint8_t *tape_head(struct tape_writer *writer, uint64_t ticks,
					enum record_class class)
{
	uint64_t step = ticks - writer->history.ticks;

	if (unlikely(writer->at > writer->block + TAPE_BLOCK_SIZE - TAPE_EVENT_LIMIT))
		tape_writer_flush(writer);
	writer->history.ticks = ticks;
	return encode_uleb(writer->at, step << 2 | class);
}

static ALWAYS_INLINE void tape_enter(struct tape_writer *writer, uint64_t ticks, uint32_t place)
{
	writer->at = encode_uleb(tape_head(writer, ticks, CLASS_ENTER), place);
}

static ALWAYS_INLINE void tape_leave(struct tape_writer *writer, uint64_t ticks)
{
	writer->at = tape_head(writer, ticks, CLASS_LEAVE);
}

/* These are what a `struct trace` needs. */
struct event_stream *tape_open_stream(const struct tape *tape, const struct taped_stream *stream);
size_t tape_read(struct event_stream *stream, struct event *events, size_t capacity);
void tape_close_stream(struct event_stream *stream);
