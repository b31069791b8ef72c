/* The function symbols of a binary. */
#pragma once

#include "binary/address_index.h"
#include "binary/elf/elf_file.h"

struct symbols {
	const struct elf_file *file;
	const struct section *table;
	struct address_index functions; /* -> number in `table` */
};

struct symbol {
	const char *name; /* as the linker knows it */
	uint64_t address;
	uint64_t size; /* 0 if not stated */
};

/* Reads the full symbol table of whichever file has one, or else the dynamic one. */
void symbols_read(struct symbols *symbols, const struct elf_file *binary,
		  const struct elf_file *debug_file);
void symbols_release(struct symbols *symbols);

/* Whether the table lists local functions too. */
bool symbols_are_complete(const struct symbols *symbols);

/* The last function that starts at or before `address`, under the name that users know best. */
bool symbols_floor(const struct symbols *symbols, uint64_t address, struct symbol *symbol);
