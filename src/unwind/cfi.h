/* Reading .eh_frame and .debug_frame. Nothing in them is trusted. */
#pragma once

#include "base/eh_encoding.h"
#include "unwind/module.h"
#include "unwind/row.h"

/* A frame description entry, with what it takes from its common information entry. */
struct fde {
	uintptr_t start, end;
	struct cursor common_program, program;
	uint64_t code_factor, return_column;
	int64_t data_factor;
	uint8_t encoding;
	bool is_signal_frame, has_augmentation;
};

uintptr_t cfi_read_address(struct cursor *cursor, uint8_t encoding,
			   const struct unwind_table *table);

/* Steps `section` over one entry. Returns true if that was a sound FDE. */
bool cfi_read_fde(const struct unwind_table *table, struct cursor *section, struct fde *fde);

bool cfi_find_fde(const struct unwind_table *table, uintptr_t pc, struct fde *fde);

/* Runs the programs of `fde` up to `pc`. Gives the row and the instructions that it holds for. */
bool cfi_find_row(const struct unwind_table *table, const struct fde *fde, uintptr_t pc,
		  struct row_scratch *scratch, struct row *row, struct unwind_range *range);
