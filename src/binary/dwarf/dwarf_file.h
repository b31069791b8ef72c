/*
 * The DWARF of one file, ready for libdw. Left to itself, libdw inflates every compressed section
 * with zlib, anew for each handle. Here only those that describe code are inflated, once, and
 * several times as fast.
 */
#pragma once

#include <elfutils/libdw.h>

#include "binary/elf/elf_file.h"

enum dwarf_section {
	DEBUG_INFO,
	DEBUG_ABBREV,
	DEBUG_ARANGES,
	DEBUG_LINE,
	DEBUG_LINE_STR,
	DEBUG_STR,
	DEBUG_ADDR,
	DEBUG_RNGLISTS,
	DEBUG_RANGES,
	DEBUG_STR_OFFSETS,
	DEBUG_TYPES,
	DEBUG_SECTION_COUNT
};

struct dwarf_file {
	const struct elf_file *file;
	bool prepared;
	struct cursor sections[DEBUG_SECTION_COUNT];
	uint8_t *assembled; /* an ELF file in memory that holds them, or NULL if `file` will do */
	size_t assembled_size;
};

/* libdw's state, for one thread. */
struct dwarf_handle {
	Dwarf *dwarf; /* NULL if there is no DWARF or it is damaged */
	Elf *elf;
};

/* Fills `sections`, if that has not been done. After it, threads may share the file. */
void dwarf_file_prepare(struct dwarf_file *file);
/* Prepares it with copies of these sections in place of the file's own. */
void dwarf_file_compose(struct dwarf_file *file, const struct cursor sections[DEBUG_SECTION_COUNT]);
void dwarf_file_release(struct dwarf_file *file);

struct dwarf_handle dwarf_file_begin(struct dwarf_file *file);
void dwarf_handle_release(struct dwarf_handle *handle);
