/* All that differs between instruction sets. Any thread may call these. */
#pragma once

#include "binary/elf/elf_file.h"

/* Where control goes after an instruction. */
enum flow {
	FLOW_NEXT,
	FLOW_PADDING, /* to the next one too */
	FLOW_CALL,
	FLOW_CALL_INDIRECT, /* `target` is the slot that holds the callee, or 0 */
	FLOW_BRANCH,	    /* to `target` or to the next one */
	FLOW_JUMP,
	FLOW_JUMP_INDIRECT,
	FLOW_RETURN,
	FLOW_RETURN_OR_NEXT,
	FLOW_TRAP, /* nowhere; also for bytes that are no instruction */
};

struct instruction {
	uint64_t address, target;
	const uint8_t *bytes;
	uint8_t size;
	uint8_t flow;	    /* enum flow */
	bool may_be_vector; /* if not, vector_use() need not be asked */
};

static inline bool instruction_calls(const struct instruction *instruction)
{
	return instruction->flow == FLOW_CALL || instruction->flow == FLOW_CALL_INDIRECT;
}

/* Whether it is a direct jump or branch. */
static inline bool instruction_jumps(const struct instruction *instruction)
{
	return instruction->flow == FLOW_JUMP || instruction->flow == FLOW_BRANCH;
}

/* Each instruction set numbers its own registers, from 1. */
enum {
	NO_REGISTER = 0,
	JUMP_REGISTER = UINT16_MAX /* what an indirect jump is said to write */
};

enum operation_kind {
	OPERATION_OTHER,   /* result = anything */
	OPERATION_SUM,	   /* result = base + (index << shift) + offset */
	OPERATION_LOAD,	   /* result = the `size` bytes at that sum */
	OPERATION_COMPARE, /* something with `offset` */
};

/* What an instruction computes, as far as that matters for following addresses. */
struct operation {
	uint64_t offset;
	uint16_t result, base, index;
	uint8_t kind, shift, size;
	bool is_signed; /* what a load reads, or the index of a sum */
};

struct vector_use {
	uint16_t arithmetic_bits; /* the width of packed arithmetic, or 0 for anything else */
	bool is_packed;		  /* it is such arithmetic, or it loads or stores a whole vector */
	bool is_scalar;		  /* it is floating-point arithmetic on one number */
};

static inline struct vector_use packed_arithmetic(unsigned bits)
{
	return (struct vector_use){ bits, bits != 0 };
}

/* Code by which a call reaches another binary. */
struct stub {
	uint64_t start, end;
	uint64_t slot; /* holds the callee's address; 0 if unknown */
};

enum {
	INSTRUCTION_TEXT_SIZE = 256
};

struct isa {
	/* Fills in `instruction`, whose address and bytes are set. `left` is at least 1. */
	void (*decode)(struct instruction *instruction, size_t left);
	struct operation (*lift)(const struct instruction *instruction);
	struct vector_use (*vector_use)(const struct instruction *instruction);
	void (*format)(const struct instruction *instruction, char text[INSTRUCTION_TEXT_SIZE]);
	/* Asked only about code that has no symbol. */
	bool (*find_stub)(const struct elf_file *file, uint64_t address, struct stub *stub);

	uint16_t first_argument;
	uint16_t toc_register; /* always holds toc_of(), where there is such a register */
	struct {
		uint32_t relative, absolute;
	} relocations;
};

extern const struct isa isa_x86_64, isa_aarch64, isa_power;

/* For any other machine, this gives one that knows no instruction. */
const struct isa *isa_for(const struct elf_file *file);

/* A signed number of 1 to 8 bytes. */
static inline int64_t read_signed(struct cursor *cursor, size_t size)
{
	unsigned unused_bits = (64 - 8 * size) % 64;

	return (int64_t)(cursor_unsigned(cursor, size) << unused_bits) >> unused_bits;
}

/* Decodes the instruction at the cursor, which has bytes left, and steps over it. */
static inline struct instruction isa_next(const struct isa *isa, struct cursor *code,
					  uint64_t address)
{
	struct instruction instruction = { .address = address, .bytes = code->at };

	isa->decode(&instruction, cursor_left(code));
	code->at += instruction.size;
	return instruction;
}

/* The section of procedure linkage stubs that holds `address`, or NULL. */
const struct section *plt_section_at(const struct elf_file *file, uint64_t address);

/* Where POWER's r2 points. */
uint64_t toc_of(const struct elf_file *file);

/* Whether a mnemonic starts with one of the space-separated `stems`. */
bool mnemonic_has_stem(const char *mnemonic, const char *stems);
