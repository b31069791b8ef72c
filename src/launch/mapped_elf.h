/* What the measuring half, which has no libelf, needs to know of a mapped ELF file. */
#pragma once

#include <link.h>

#include "base/file.h"

/* Sets `headers` to the program headers and returns their number; 0 if it is no such file. */
size_t elf_read_headers(const struct mapped_file *contents, const ElfW(Phdr) * *headers);

/* Copies at most BUILD_ID_LIMIT bytes and returns their number. */
size_t elf_find_build_id(const struct mapped_file *contents, uint8_t *out);

/* The name of its separate debug file, for the caller to free; or NULL. */
char *elf_find_debug_link(const struct mapped_file *contents);

bool elf_may_have_split_dwarf(const struct mapped_file *contents);
