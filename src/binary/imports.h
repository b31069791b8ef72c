/* The slots that the dynamic loader fills with the addresses of functions. */
#pragma once

#include "binary/elf/symbols.h"
#include "binary/isa/isa.h"

struct imports {
	struct address_index slots; /* -> section number and index of the relocation */
};

struct import {
	const char *name;
	uint64_t definition; /* its address, if this same binary defines it; else 0 */
};

void imports_read(struct imports *imports, const struct elf_file *file, const struct isa *isa);
void imports_release(struct imports *imports);

/* `symbols` names the functions that are chosen for the processor when the binary is loaded. */
bool imports_find(const struct imports *imports, const struct elf_file *file,
		  const struct symbols *symbols, uint64_t slot, struct import *import);
