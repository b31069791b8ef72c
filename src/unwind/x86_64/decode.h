/* Splits an x86-64 instruction into its parts, without knowing what most of them do. */
#pragma once

#include "base/cursor.h"

enum {
	X86_NO_REGISTER = 0xff,
	X86_REGISTER_OPERAND = 3
};

/* Registers have the processor's numbers here, not DWARF's. */
struct x86_instruction {
	uint8_t map; /* 0: one-byte opcodes; 1: after 0f; 2: after 0f 38; 3: after 0f 3a */
	uint8_t opcode;
	bool is_vector; /* has a VEX, EVEX or XOP prefix */
	bool is_wide;	/* works on 64 bits */
	uint8_t mode;	/* of the ModRM byte */
	uint8_t reg;	/* the ModRM byte's register, which for some opcodes picks the operation */
	/* The other operand, or the register in the opcode; for memory, the only base register. */
	uint8_t base;
	int32_t displacement;
	int64_t immediate;
};

/* Steps `code` over one instruction, or fails it. */
void x86_decode(struct cursor *code, struct x86_instruction *instruction);
