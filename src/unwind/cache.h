/* A thread's memory of the rules it has used, and its working space. Private to the unwinder. */
#pragma once

#include "unwind/module.h"
#include "unwind/row.h"

/* The commonest kind of row, cut down to the stack pointer, frame pointer and return address. */
struct step {
	uintptr_t return_address; /* the key */
	int32_t slot_offset;	  /* from the base register to the next return address */
	int16_t cfa_words;	  /* from that slot */
	int8_t fp_words;	  /* from that slot; 0 if the frame pointer is not saved */
	uint8_t kind;
};

enum step_kind {
	STEP_EMPTY,
	STEP_FROM_SP,
	STEP_FROM_FP,
	STEP_ROOT
};

/* The latest checked read. Aligned to its size, so that it is readable whole or not at all. */
struct window {
	uintptr_t address;
	uint8_t bytes[512];
};

enum {
	STEP_COUNT = 2048,
	ROW_COUNT = 128,
	CACHE_WAYS = 4, /* steps or ranges in one line of the processor's cache */
};

/* All zero is empty. */
struct unwind_cache {
	struct step steps[STEP_COUNT];
	/* Three parallel arrays: a row, the instructions that it holds for, and its step if any. */
	struct unwind_range row_ranges[ROW_COUNT];
	struct step row_steps[ROW_COUNT];
	struct row rows[ROW_COUNT];
	unsigned evictions;
	unsigned trail_length;
	uint16_t trail[128]; /* where the steps of the latest sample are */
	struct row uncached;
	struct row_scratch scratch;
	struct window stack_window, code_window;
};

_Static_assert(sizeof(struct unwind_cache) <= 64 * 1024, "a thread's cache has a budget");
