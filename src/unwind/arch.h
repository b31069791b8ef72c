/* All that differs between processors. Each has a directory that implements this. */
#pragma once

#include "unwind/walker.h"

/*
 * Each header defines:
 *   ARCH_SIGNAL_CONTEXT     from a signal trampoline's stack pointer to the ucontext_t
 *   ARCH_CONTEXT_PC         the pc's offset in a ucontext_t
 *   ARCH_NULL_ENDS_STACKS   whether threads mark their root with a null return address
 *   ARCH_CALLS_PUSH         whether a call puts its return address on the stack
 *   arch_context_offset()   a register's offset in a ucontext_t
 *   arch_register()         the register for a DWARF column, or ROW_NO_REGISTER
 *   arch_pseudo_register()  the value of a column that no frame stores
 *   arch_strip()            a return address without its signature
 */
#if defined(__x86_64__)
#include "unwind/x86_64/arch.h"
#elif defined(__aarch64__)
#include "unwind/aarch64/arch.h"
#else
#include "unwind/ppc64le/arch.h"
#endif

/* Code that is known by its instructions, because its CFI is missing or misleading. */
struct landmark {
	char code[16];
	uint8_t size;
	uint8_t pc_offset; /* from the start of `code` */
	uint8_t kind;
};

#define LANDMARK(kind, pc_offset, code)                 \
	{                                               \
		code, sizeof(code) - 1, pc_offset, kind \
	}

extern const struct landmark arch_landmarks[]; /* ends with an empty one */

/* Is the instruction before `return_address` a call? */
bool arch_follows_call(struct walker *walker, uintptr_t return_address);

/* Sets the pc, stack pointer and frame pointer of `caller` from the chain of frame records. */
bool arch_follow_chain(struct walker *walker, const struct frame *frame, struct frame *caller);

/* Runs the instruction at the start of `code` on a machine of follow.h. */
struct machine;
void arch_execute(struct machine *machine, struct cursor *code);
