/*
 * A unit's line table, DWARF 2 to 5.
 *
 * libdw's reader is not used. It sorts the rows of all sequences together, so the lines of code
 * that the linker dropped land among those of real code, and it is five times as slow.
 */
#pragma once

#include "base/cursor.h"
#include "binary/address_index.h"

struct line_sections {
	struct cursor lines, line_strings, strings;
};

struct line_file {
	const char *directory, *name; /* either may be NULL */
	uint32_t user;		      /* free for the caller */
};

struct line_row {
	uint64_t address;
	uint32_t file, line;
	uint32_t first_file, first_line; /* of several for this address; the last is its own */
};

struct line_program {
	struct cursor code;
	const uint8_t *operand_counts;
	uint8_t instruction_size, line_range, opcode_base;
	int8_t line_base;
};

struct line_table {
	VECTOR(struct line_file) files; /* by their numbers in the DWARF */
	struct line_program program;	/* what has not been run yet */
	VECTOR(struct line_row) rows;	/* the last row of a sequence only marks its end */
	struct address_index sequences; /* -> first row and number of rows */
};

/* Reads the header. What is damaged is left out. */
void line_table_open(struct line_table *table, const struct line_sections *sections,
		     uint64_t offset);

/* Reads the rows, unless that was done. Sequences that start below `lowest_code` are dropped. */
void line_table_read_rows(struct line_table *table, uint64_t lowest_code);
void line_table_release(struct line_table *table);

/* The row for an address, which another row follows, or NULL. `hint` is an earlier result or NULL.
 */
const struct line_row *line_table_find(const struct line_table *table, uint64_t address,
				       const struct line_row *hint);
