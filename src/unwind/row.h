/* One row of the CFI table: how to find the caller's registers from a range of instructions. */
#pragma once

#include "unwind/registers.h"

enum rule_kind {
	RULE_SAME,
	RULE_UNDEFINED,
	RULE_AT_OFFSET,	    /* saved at the CFA plus the operand */
	RULE_IS_OFFSET,	    /* is the CFA plus the operand */
	RULE_IN_REGISTER,   /* is in the register that the operand names */
	RULE_AT_EXPRESSION, /* saved at the result of the expression at `base` plus the operand */
	RULE_IS_EXPRESSION,
};

enum row_kind {
	ROW_MISSING, /* no CFI covers these instructions */
	ROW_CORRUPT,
	ROW_NO_MODULE,
	ROW_CALL,
	ROW_SIGNAL, /* the caller was interrupted */
	ROW_ROOT,   /* there is no caller */
	/* Code that is "returned" to though it made no call, known by its instructions. */
	ROW_SIGRETURN, /* the CFA is the address of the ucontext_t */
	ROW_PLANTED_ROOT,
};

/* The canonical frame address (CFA) is the caller's stack pointer before its call. */
struct row {
	const uint8_t *base; /* expressions lie after it, and were checked to be in bounds */
	int64_t cfa_offset;
	uint32_t cfa_expression; /* from `base`; if not 0, it overrides the register and offset */
	uint8_t row_kind;
	uint8_t cfa_register;
	uint8_t return_register;
	uint8_t kind[UNWIND_REGISTER_COUNT];
	int32_t operand[UNWIND_REGISTER_COUNT];
};

enum {

	ROW_NO_REGISTER = 0xff
};

/* What the CFI interpreter needs besides the row that it builds. */
struct row_scratch {
	struct row initial, remembered[6];
};
