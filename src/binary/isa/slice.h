/* What a register holds, found by walking back along one path through the code. */
#pragma once

#include "binary/isa/isa.h"

#define NO_INSTRUCTION UINT32_MAX

struct slice {
	const struct elf_file *file;
	const struct isa *isa;
	const struct instruction *code;
	/* For each instruction one that can run just before it; NULL for the one above it. */
	const uint32_t *previous;
};

/* A jump goes to `base` + (entry << shift), for some entry of a table. */
struct jump_table {
	uint64_t address, base;
	uint32_t count; /* 0 if no check of bounds was found */
	uint8_t entry_size, shift;
	bool is_signed;
};

/* The value of a register before instruction `at`, if that is a constant; else 0. */
uint64_t slice_constant(const struct slice *slice, uint32_t at, uint16_t reg);

/* Finds the table behind the indirect jump `at`. */
bool slice_jump_table(const struct slice *slice, uint32_t at, struct jump_table *table);

/* Where an entry leads; 0 if the file does not hold it. */
uint64_t jump_table_target(const struct jump_table *table, const struct elf_file *file,
			   uint32_t index);
