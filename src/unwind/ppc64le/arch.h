#pragma once

#include <signal.h>

#define CONTEXT_REGISTER(index) (offsetof(ucontext_t, uc_mcontext.gp_regs) + (index)*WORD)

enum {
	CONTEXT_NIP = 32,
	CONTEXT_LINK = 36,
	DWARF_LINK = 65
};

enum {
	ARCH_CONTEXT_PC = CONTEXT_REGISTER(CONTEXT_NIP),
	ARCH_HAS_BACK_CHAIN = true,
	ARCH_CALLS_PUSH = false,
};

static inline size_t arch_context_offset(unsigned number)
{
	return CONTEXT_REGISTER(number == UNWIND_LINK ? CONTEXT_LINK : number);
}

static inline uint8_t arch_register(uint64_t column)
{
	return column < 32 ? column : column == DWARF_LINK ? UNWIND_LINK : ROW_NO_REGISTER;
}

static inline bool arch_pseudo_register(const struct frame *frame, uint64_t column,
					uintptr_t *value)
{
	(void)frame, (void)column, (void)value;
	return false;
}

static inline uintptr_t arch_strip(uintptr_t return_address)
{
	return return_address;
}

static inline void arch_mend_row(struct row *row)
{
	(void)row;
}
