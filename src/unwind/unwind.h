/*
 * The stack unwinder: pure functions over registers and memory.
 *
 * All of it is safe in a signal handler: it takes no lock, allocates nothing, calls nothing in
 * libc and uses under 3 KiB of stack. It does not fault, whatever the stack or the CFI holds.
 */
#pragma once

#include "unwind/cache.h"
#include "unwind/module.h"
#include "unwind/registers.h"

/* The memory that a walk may look at. */
struct unwind_target {
	/* Read directly, so all mapped. Should reach UNWIND_RED_ZONE below an interrupted frame. */
	uintptr_t stack_low, stack_high;
	/* Reads anything else, and returns false for a bad address. */
	bool (*read)(void *context, uintptr_t address, void *out, size_t size);
	/* NULL if `pc` is in no module. Asked only about addresses that the cache lacks. */
	const struct unwind_module *(*find_module)(void *context, uintptr_t pc);
	void *context;
	uintptr_t stack_end; /* if not 0, a walk is complete at the first frame above this */
	bool lacks_red_zone; /* the stack is a copy that starts at the stack pointer */
	/* Code that has its own ways, such as a JVM's. The walk stops before its first frame. */
	struct unwind_range foreign_code;
};

/*
 * A cache serves one walk at a time, and is best aligned to 64 bytes. It points into modules, so
 * clear it when one is unloaded or gains an index.
 */
void unwind_cache_clear(struct unwind_cache *cache);

struct unwind_input {
	const uintptr_t *address;
	uintptr_t value;
};

/* The caller sets the two arrays and their capacities; a walk sets the rest. */
struct unwind_walk {
	/* Innermost first: return addresses less 1, an interrupted pc as it is. */
	uintptr_t *frames;
	size_t capacity, count;
	bool guessed;			  /* some frame came from a heuristic */
	bool is_complete;		  /* for the caller to note how the walk ended */
	struct unwind_registers *foreign; /* takes the frame at which UNWIND_FOREIGN_CODE stopped */

	/*
	 * Optional: every word that decided the walk, in the order read. A starting register is
	 * logged at its address in the caller's `struct unwind_registers`; the first two inputs are
	 * always the pc and the stack pointer. While all of them hold, a walk gives the same
	 * frames.
	 */
	struct unwind_input *inputs;
	size_t input_capacity, input_count;
	bool inputs_complete; /* false after an overflow, a checked read, a guess or a failure */
};

static inline void unwind_walk_log(struct unwind_walk *walk, const uintptr_t *address,
				   uintptr_t value)
{
	if (walk->input_count < walk->input_capacity)
		walk->inputs[walk->input_count++] = (struct unwind_input){ address, value };
	else
		walk->inputs_complete = false;
}

enum unwind_end {
	UNWIND_COMPLETE,
	UNWIND_TOO_DEEP,
	UNWIND_UNKNOWN_CODE,
	UNWIND_NO_CFI,
	UNWIND_BAD_CFI,
	UNWIND_BAD_STACK,
	UNWIND_FOREIGN_CODE,
	UNWIND_END_COUNT,
};

/* A few words, such as "no unwind information". */
const char *unwind_end_text(enum unwind_end end);

/*
 * Walks the stack that `registers` describes and returns why the walk ended. After anything but
 * UNWIND_COMPLETE the outer frames are missing.
 */
enum unwind_end unwind(const struct unwind_registers *registers, const struct unwind_target *target,
		       struct unwind_cache *cache, struct unwind_walk *walk);
