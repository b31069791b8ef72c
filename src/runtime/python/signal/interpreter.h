/* What is known of the CPython in this process, and how its memory is read. */
#pragma once

#include "runtime/signal/state.h"

/* How a code object maps its instructions to lines. */
enum line_table {
	LINES_BY_STARTS,    /* 3.8 and 3.9 */
	LINES_BY_RANGES,    /* 3.10 */
	LINES_BY_LOCATIONS, /* from 3.11, where frames also are no objects any more */
};

/* Offsets in one version's structures, for 64-bit builds with the GIL. */
struct python_layout {
	unsigned minor_version;
	enum line_table line_table;
	struct {
		uint8_t thread_id, frame;
		bool has_c_frame; /* `frame` leads to that, which has the frame at `in_c_frame` */
		uint8_t in_c_frame;
	} thread;
	struct {
		uint8_t caller, code, instruction, owner;
	} frame;
	struct {
		uint8_t name, file, first_line, lines, instructions;
	} code;
	struct {
		uint8_t ascii, other;
	} text; /* where a string's characters start */
};

struct python {
	const struct python_layout *layout;
	struct unwind_range eval; /* the function that runs bytecode, less its cold part */
	uintptr_t code_type;
	_Atomic uintptr_t state_slot; /* of a thread's state, from pthread_self(); 0 until found */
};

#pragma GCC visibility push(hidden)
extern struct python python;
#pragma GCC visibility pop

enum {
	KNOWN_PAGE_COUNT = 64
};

/*
 * A signal may come between a frame's release and its unlinking, so each page is tried before it
 * is read. A read that fails gives 0, and so do all after it.
 */
struct python_reader {
	struct thread *thread;
	struct unwind_walk *walk;
	uintptr_t known_pages[KNOWN_PAGE_COUNT];
	uintptr_t latest_code; /* and its hash, for recursion */
	uint64_t latest_hash;
	bool failed;
};

/* `size` is 1, 2, 4 or 8, and the address must be a multiple of it. */
uintptr_t python_read(struct python_reader *reader, uintptr_t address, size_t size);

static inline uintptr_t python_read_word(struct python_reader *reader, uintptr_t address)
{
	return python_read(reader, address, sizeof(uintptr_t));
}

/* Hashes at most a page's worth of bytes. */
uint64_t python_hash(struct python_reader *reader, uint64_t seed, uintptr_t address, size_t size);

/* Reads a word that may change while the native stack stays the same, and logs it as an input. */
uintptr_t python_read_input(struct python_reader *reader, uintptr_t address);
