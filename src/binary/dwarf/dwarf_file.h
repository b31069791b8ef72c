/*
 * The DWARF of one file, ready for libdw. Left to itself, libdw inflates every compressed section
 * with zlib, anew for each handle. Here only those that describe code are inflated, once, and
 * several times as fast.
 */
#pragma once

#include <elfutils/libdw.h>

#include "binary/dwarf/line_table.h"
#include "binary/elf/elf_file.h"

struct dwarf_file {
	const struct elf_file *file;
	bool prepared;
	uint8_t *inflated; /* an ELF file in memory, or NULL if nothing is compressed */
	size_t inflated_size;
};

/* libdw's state, for one thread. */
struct dwarf_handle {
	Dwarf *dwarf; /* NULL if there is no DWARF or it is damaged */
	Elf *elf;
	struct line_sections line_sections;
};

/* Inflates, if that has not been done. After it, threads may share the file. */
void dwarf_file_prepare(struct dwarf_file *file);
void dwarf_file_release(struct dwarf_file *file);

struct dwarf_handle dwarf_file_begin(struct dwarf_file *file);
void dwarf_handle_release(struct dwarf_handle *handle);
