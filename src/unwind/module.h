/* Where a loaded executable or library keeps its code and its call frame information (CFI). */
#pragma once

#include "base/macros.h"

#include <link.h>

/* The layout of the search table in .eh_frame_hdr, which our own indexes share. */
struct unwind_index_entry {
	int32_t pc, fde;
};

/* An .eh_frame or .debug_frame section with its sorted index. Empty if `count` is 0. */
struct unwind_table {
	const struct unwind_index_entry *entries;
	size_t count;
	uintptr_t pc_base, fde_base; /* what the entries are relative to */
	const uint8_t *start, *end;  /* nothing outside is read */
	uintptr_t absolute_bias;     /* added to an absolute address found in the section */
	uintptr_t relative_bias;     /* from where a byte is read to where it would be loaded */
	bool is_debug_frame;
};

struct unwind_range {
	uintptr_t start, end;
};

static inline bool unwind_range_holds(const struct unwind_range *range, uintptr_t address)
{
	return address >= range->start && address < range->end;
}

struct unwind_module {
	uintptr_t bias;
	uintptr_t entry;	     /* the ELF entry point, or 0 */
	struct unwind_range code[4]; /* readable, executable segments */
	struct unwind_table eh_frame, debug_frame;
};

/*
 * Fills `module` from the program headers of a loaded object. Returns false if it has no readable
 * code. A module with no CFI is still of use to a walk.
 */
bool unwind_module_describe(struct unwind_module *module, const ElfW(Phdr) * headers, size_t count,
			    uintptr_t bias);

/*
 * The program headers lead neither to .debug_frame nor to an .eh_frame that lacks a search table.
 * For those, map the ELF file, ask how many bytes their index needs (0: nothing to gain) and pass
 * that much memory, aligned to 4. The file and the index must then live as long as the module.
 */
size_t unwind_file_index_size(const void *file, size_t file_size);
void unwind_module_index_file(struct unwind_module *module, const void *file, size_t file_size,
			      void *index);

/*
 * The same for a module of another process, of which only the file is at hand. A walk then reads
 * its code through `struct unwind_target`.
 */
size_t unwind_remote_index_size(const void *file, size_t file_size);
void unwind_module_describe_remote(struct unwind_module *module, const void *file, size_t file_size,
				   uintptr_t bias, void *index);

/* Makes such a description fit a process that has the same file at another address. */
void unwind_module_move_remote(struct unwind_module *module, uintptr_t bias);
