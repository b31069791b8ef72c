/* The tables of an ELF file that lies in memory. Every offset is checked, and nothing is called. */
#pragma once

#include <link.h>

#include "base/macros.h"

struct elf_file {
	const uint8_t *bytes;
	size_t size;
};

/* NULL unless the file is ELF, with 64 bits and little-endian. */
const ElfW(Ehdr) * elf_header(const struct elf_file *file);

/* Sets `segments` to the program headers and returns their number; 0 if there are none. */
size_t elf_segments(const struct elf_file *file, const ElfW(Phdr) * *segments);

/* NULL unless the section exists and elf_section_bytes() has its contents. `name` is a literal. */
#define ELF_SECTION(file, name) elf_section(file, name, sizeof(name))
const ElfW(Shdr) * elf_section(const struct elf_file *file, const char *name, size_t name_size);

/* Also finds a compressed one. */
#define ELF_HAS_SECTION(file, name) (elf_any_section(file, name, sizeof(name)) != NULL)
const ElfW(Shdr) * elf_any_section(const struct elf_file *file, const char *name, size_t name_size);

/* NULL unless the section can be used as it is stored. */
const uint8_t *elf_section_bytes(const struct elf_file *file, const ElfW(Shdr) * section);
