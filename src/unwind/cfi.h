/* Reading .eh_frame and .debug_frame. Nothing in them is trusted. */
#pragma once

#include "base/cursor.h"
#include "unwind/module.h"
#include "unwind/row.h"

/* How an address is stored: a format in the low four bits, what it is relative to in the rest. */
enum {
	ENCODING_WORD = 0x00,
	ENCODING_ULEB = 0x01,
	ENCODING_U16 = 0x02,
	ENCODING_U32 = 0x03,
	ENCODING_U64 = 0x04,
	ENCODING_SLEB = 0x09,
	ENCODING_S16 = 0x0a,
	ENCODING_S32 = 0x0b,
	ENCODING_S64 = 0x0c,
	ENCODING_FORMAT = 0x0f,
	ENCODING_FROM_HERE = 0x10,
	ENCODING_FROM_HEADER = 0x30,
};

/* A frame description entry, with what it takes from its common information entry. */
struct fde {
	uintptr_t start, end;
	struct cursor common_program, program;
	uint64_t code_factor, return_column;
	int64_t data_factor;
	uint8_t encoding;
	bool is_signal_frame, has_augmentation;
};

uint64_t cfi_read_number(struct cursor *cursor, uint8_t encoding);
uintptr_t cfi_read_address(struct cursor *cursor, uint8_t encoding,
			   const struct unwind_table *table);

/* Steps `section` over one entry. Returns true if that was a sound FDE. */
bool cfi_read_fde(const struct unwind_table *table, struct cursor *section, struct fde *fde);

bool cfi_find_fde(const struct unwind_table *table, uintptr_t pc, struct fde *fde);

/* Runs the programs of `fde` up to `pc`. Gives the row and the instructions that it holds for. */
bool cfi_find_row(const struct unwind_table *table, const struct fde *fde, uintptr_t pc,
		  struct row_scratch *scratch, struct row *row, struct unwind_range *range);
