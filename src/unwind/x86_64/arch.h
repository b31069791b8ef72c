#pragma once

#include <sys/ucontext.h>

#define CONTEXT_REGISTER(index) (offsetof(ucontext_t, uc_mcontext.gregs) + (index)*WORD)

enum {
	ARCH_CONTEXT_PC = CONTEXT_REGISTER(REG_RIP),
	ARCH_HAS_BACK_CHAIN = false,
	ARCH_CALLS_PUSH = true,
};

static inline size_t arch_context_offset(unsigned number)
{
	static const uint8_t indexes[UNWIND_REGISTER_COUNT] = {
		REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
		REG_R9,	 REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
	};

	return CONTEXT_REGISTER(indexes[number]);
}

static inline uint8_t arch_register(uint64_t column)
{
	return column < UNWIND_REGISTER_COUNT ? column : ROW_NO_REGISTER;
}

/* The CFI of a PLT asks for rip. */
static inline bool arch_pseudo_register(const struct frame *frame, uint64_t column,
					uintptr_t *value)
{
	*value = frame->pc;
	return column == UNWIND_LINK;
}

static inline uintptr_t arch_strip(uintptr_t return_address)
{
	return return_address;
}

static inline void arch_mend_row(struct row *row)
{
	(void)row;
}
