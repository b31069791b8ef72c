/* A thread's memory of the rules it has used, and its working space. Private to the unwinder. */
#pragma once

#include "unwind/module.h"
#include "unwind/row.h"

/* The commonest kind of row, cut down to the stack pointer, frame pointer and return address. */
struct step {
	uintptr_t return_address; /* the key */
	uint32_t cfa_offset;	  /* from the base register; the low bits are flags */
	int16_t return_slot;	  /* in words from the base register */
	int16_t fp_slot;
};

/* A step with neither base register is a root, or empty. */
enum {
	STEP_FROM_SP = 1,
	STEP_FROM_FP = 2,
	STEP_SAVES_FP = 4,
	STEP_FLAGS = 7,
};

struct cached_row {
	struct unwind_range range; /* the instructions that it holds for */
	struct row row;
};

/* The latest checked read. Aligned to its size, so that it is readable whole or not at all. */
struct window {
	uintptr_t address;
	uint8_t bytes[512];
};

enum {
	STEP_COUNT = 2048,
	STEP_WAYS = 4, /* one cache line */
	ROW_COUNT = 128,
};

/* All zero is empty. */
struct unwind_cache {
	struct step steps[STEP_COUNT];
	struct cached_row rows[ROW_COUNT];
	unsigned evictions;
	struct row uncached;
	struct row_scratch scratch;
	struct window stack_window, code_window;
};

_Static_assert(sizeof(struct unwind_cache) <= 64 * 1024, "a thread's cache has a budget");
