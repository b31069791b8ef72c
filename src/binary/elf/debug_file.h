/*
 * Finding the files that hold a binary's debug information. A file is only taken if its build id
 * or checksum proves that it belongs. These leave `found` closed if there is none.
 */
#pragma once

#include "binary/elf/elf_file.h"

/* `path` is where the binary was installed. */
void debug_file_find(struct elf_file *found, const struct elf_file *binary, const char *path);

/* The file into which dwz moved what `debug_file` shares with others. False if it is missing. */
bool debug_file_find_shared(struct elf_file *found, const struct elf_file *debug_file,
			    const char *path);
