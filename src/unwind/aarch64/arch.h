#pragma once

#include <signal.h>

#define CONTEXT_REGISTER(index) (offsetof(ucontext_t, uc_mcontext.regs) + (index)*WORD)

enum {
	ARCH_CONTEXT_PC = offsetof(ucontext_t, uc_mcontext.pc),
	ARCH_HAS_BACK_CHAIN = false,
	ARCH_CALLS_PUSH = false,
};

/* The stack pointer comes right after x30. */
static inline size_t arch_context_offset(unsigned number)
{
	return CONTEXT_REGISTER(number);
}

static inline uint8_t arch_register(uint64_t column)
{
	return column < UNWIND_REGISTER_COUNT ? column : ROW_NO_REGISTER;
}

bool arch_pseudo_register(const struct frame *frame, uint64_t column, uintptr_t *value);

static inline uintptr_t arch_strip(uintptr_t return_address)
{
	register uintptr_t x30 __asm__("x30") = return_address;

	__asm__("hint 7" : "+r"(x30)); /* xpaclri, which older cores skip */
	return x30;
}

/* The CFI of glibc's lazy binding leaves out the two words that the PLT has pushed. */
static inline void arch_mend_row(struct row *row)
{
	if (row->kind[UNWIND_LINK] == RULE_AT_OFFSET && row->operand[UNWIND_LINK] == WORD &&
	    row->kind[UNWIND_SP] == RULE_SAME) {
		row->kind[UNWIND_SP] = RULE_IS_OFFSET;
		row->operand[UNWIND_SP] = 2 * WORD;
	}
}
