/* All that differs between processors. Each has a directory that implements this. */
#pragma once

#include "unwind/walker.h"

/*
 * Each header defines:
 *   ARCH_CONTEXT_PC         the pc's offset in a ucontext_t
 *   ARCH_HAS_BACK_CHAIN     whether all frames are linked through the stack pointer
 *   ARCH_CALLS_PUSH         whether a call puts its return address on the stack
 *   arch_context_offset()   a register's offset in a ucontext_t
 *   arch_register()         the register for a DWARF column, or ROW_NO_REGISTER
 *   arch_pseudo_register()  the value of a column that no frame stores
 *   arch_mend_row()         corrects known faults in the CFI of system libraries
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
	int8_t pc_offset; /* from the start of `code` */
	uint8_t row_kind;
	bool is_common;		/* so it counts only as a return address that no call has left */
	uint8_t context_offset; /* from a signal trampoline's stack pointer to the ucontext_t */
};

#define LANDMARK(bytes, ...)                                          \
	{                                                             \
		.code = bytes, .size = sizeof(bytes) - 1, __VA_ARGS__ \
	}

extern const struct landmark arch_landmarks[]; /* ends with an empty one */

/* Is the instruction before `return_address` a call? */
bool arch_follows_call(struct walker *walker, uintptr_t return_address);

/* Runs the instruction at the start of `bytes` on a machine of follow.h. */
struct machine;
void arch_execute(struct machine *machine, struct cursor *bytes);
