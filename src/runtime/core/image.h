/* The dynamic tables of a loaded module. */
#pragma once

#include <link.h>
#include <string.h>

#include "base/macros.h"

struct image {
	uintptr_t base;
	const Elf64_Phdr *segments;
	size_t segment_count;
	Elf64_Sym *symbols;
	const char *names;
	const uint32_t *hash_table;
	const Elf64_Rela *relocations, *relocations_end; /* those that name a symbol */
	const Elf64_Rela *calls, *calls_end;		 /* those of the PLT */
};

struct image image_of(uintptr_t base, const Elf64_Phdr *segments, size_t segment_count);

/* The first segment of that type, around `inside` unless that is NULL; or NULL. */
const Elf64_Phdr *image_segment(const struct image *image, uint32_t type, const void *inside);

/* The address that the loader has put in the relocation's place. */
static inline uintptr_t image_target(const struct image *image, const Elf64_Rela *relocation)
{
	uintptr_t target;

	memcpy(&target, (void *)(image->base + relocation->r_offset), sizeof target);
	return target;
}
