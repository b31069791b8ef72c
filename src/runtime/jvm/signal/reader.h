/*
 * A walk's only way into the JVM's memory, so that no state of the JVM can make it fault.
 *
 * The thread's stack and the code cache, which never shrinks, are read directly. What a running
 * method points to cannot be freed meanwhile, and is read once Linux has said that its page is
 * there. What a doubtful frame points to may be anything, and is copied by Linux.
 */
#pragma once

#include "runtime/jvm/signal/layout.h"
#include "runtime/signal/state.h"

enum {
	CODE_HEAP_LIMIT = 4,
	VIEW_COUNT = 8,
	READ_LIMIT = 256 /* bytes */
};

struct code_heap {
	struct unwind_range code; /* the part in use */
	const uint8_t *segment_map;
	size_t segment_count;
	unsigned segment_bits;
};

struct reader {
	struct thread *thread;
	const struct unwind_target *target;
	struct unwind_walk *walk; /* takes the words that decide it */

	struct code_heap heaps[CODE_HEAP_LIMIT];
	size_t heap_count;
	struct unwind_range code_cache, interpreter;
	uintptr_t call_stub_return;

	bool in_doubt;

	/* Each costs a system call, and the next read is seldom far from the last. */
	size_t view_count;
	struct view {
		struct unwind_range range;
		const uint8_t *bytes; /* the range itself, or `copy` */
		uint8_t copy[READ_LIMIT];
	} views[VIEW_COUNT];
};

/* Returns false if the JVM has generated no code yet. */
bool reader_start(struct reader *reader, struct thread *thread, const struct unwind_target *target,
		  struct unwind_walk *walk);

/* NULL if `address` is in none. */
static inline const struct code_heap *reader_heap_at(const struct reader *reader, uintptr_t address)
{
	for (size_t i = 0; i < reader->heap_count; i++)
		if (unwind_range_holds(&reader->heaps[i].code, address))
			return &reader->heaps[i];
	return NULL;
}

/* Up to READ_LIMIT bytes, good until the next read; NULL if they cannot be read. */
const uint8_t *read_bytes(struct reader *reader, uintptr_t address, size_t size);

/* These give 0 for what cannot be read. */
uintptr_t read_number(struct reader *reader, uintptr_t address, size_t size);
uintptr_t read_stack(struct reader *reader, uintptr_t address);

static inline uintptr_t read_word(struct reader *reader, uintptr_t address)
{
	return read_number(reader, address, sizeof(uintptr_t));
}

static inline uintptr_t read_member(struct reader *reader, uintptr_t object, struct member member)
{
	return object && member.size ? read_number(reader, object + member.offset, member.size) : 0;
}

/* The next number of a compressed stream, which `address` then follows. */
uint32_t read_compressed(struct reader *reader, uintptr_t *address);

/* Makes a remembered walk hold only while the word at `address`, which stays mapped, is the same.
 */
static inline uintptr_t reader_depend_on(struct reader *reader, uintptr_t address)
{
	uintptr_t value = number_at((const void *)address, sizeof value);

	unwind_walk_log(reader->walk, (const uintptr_t *)address, value);
	return value;
}
