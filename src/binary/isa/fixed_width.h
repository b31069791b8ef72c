/*
 * What AArch64 and POWER share: 32-bit instructions, and Capstone to take them apart.
 *
 * Their few kinds of branch are recognised by bit pattern instead. That is many times as fast, and
 * keeps the graph whole where code uses extensions that the installed Capstone does not know.
 */
#pragma once

#include <capstone/capstone.h>

#include "binary/isa/isa.h"

struct flow_pattern {
	uint32_t mask, bits;
	uint8_t flow;
	uint8_t offset_shift, offset_width; /* the field that counts words to the target */
};

/* Decodes by the first pattern that matches. Returns the instruction's bits. */
uint32_t fixed_width_decode(struct instruction *instruction, size_t left,
			    const struct flow_pattern *patterns, size_t count);

struct disassembled {
	cs_insn instruction;
	cs_detail detail;
};

bool fixed_width_disassemble(cs_arch architecture, const struct instruction *instruction,
			     struct disassembled *result);
void fixed_width_format(cs_arch architecture, const struct instruction *instruction,
			char text[INSTRUCTION_TEXT_SIZE]);

/* The instruction at an address, or 0. */
uint32_t fixed_width_word(const struct elf_file *file, uint64_t address);

static inline uint32_t fixed_width_bits(const struct instruction *instruction)
{
	struct cursor bytes = cursor_over(instruction->bytes, instruction->size);

	return cursor_unsigned(&bytes, 4);
}

static inline int64_t signed_field(uint32_t word, unsigned shift, unsigned width)
{
	return (int32_t)(word << (32 - shift - width)) >> (32 - width);
}
