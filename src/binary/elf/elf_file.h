/* A mapped 64-bit little-endian ELF file. Once it is open, any number of threads may read it. */
#pragma once

#include <libelf.h>

#include "base/cursor.h"
#include "base/error.h"
#include "base/vector.h"

struct section {
	const char *name;
	Elf64_Shdr header;
	struct cursor bytes; /* none if the file does not hold them */
};

struct build_id {
	const uint8_t *bytes;
	size_t size; /* 0 if there is none */
};

/* All zero is closed. */
struct elf_file {
	Elf *elf;
	char *path;
	int descriptor; /* stays open only if the file has DWARF, else -1 */
	struct cursor bytes;
	uint64_t mtime_ns;
	Elf64_Ehdr header;
	struct build_id build_id;
	VECTOR(struct section) sections;
	VECTOR(Elf64_Phdr) segments;
};

/* If the file is of another kind, the error says of which. */
struct error *elf_file_open(struct elf_file *file, const char *path);
void elf_file_release(struct elf_file *file);

/* These return NULL if the file holds no such section. */
const struct section *elf_file_section(const struct elf_file *file, const char *name);
const struct section *elf_file_section_of_type(const struct elf_file *file, uint32_t type);
const struct section *elf_file_section_at(const struct elf_file *file, uint64_t address);

/* The address after the last instruction. */
uint64_t elf_file_code_end(const struct elf_file *file);

const Elf64_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type);

/* What is loaded from `address` to the end of its segment; no bytes if nothing is. */
struct cursor elf_file_read(const struct elf_file *file, uint64_t address);

bool elf_file_has_dwarf(const struct elf_file *file);
bool build_id_equal(struct build_id a, struct build_id b);

/* In hexadecimal. The caller frees it. */
char *build_id_text(struct build_id id);

/* Symbol number `index` of a symbol table, and its name. Returns NULL if either is damaged. */
const char *elf_file_symbol(const struct elf_file *file, const struct section *table, size_t index,
			    Elf64_Sym *symbol);
