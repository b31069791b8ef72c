/* Indexes the fuzzer's bytes as an ELF file, and searches and runs what was indexed. */
#include <stdlib.h>
#include <string.h>

#include "unwind/cfi.h"

static const char names[] = "\0.debug_frame\0.eh_frame";

/* Sound headers around the input, which may then overwrite one byte of them. */
struct wrapped {
	ElfW(Ehdr) elf;
	ElfW(Shdr) sections[3];
	char names[sizeof names];
	uint8_t cfi[];
};

static ElfW(Shdr) section(size_t name, size_t offset, size_t size)
{
	return (ElfW(Shdr)){ .sh_name = name, .sh_offset = offset, .sh_size = size };
}

static void run_every_entry(const struct unwind_table *table)
{
	struct row_scratch scratch;
	struct unwind_range range;
	struct row row;
	struct fde fde;

	for (size_t i = 0; i < table->count; i++) {
		uintptr_t pc = table->pc_base + table->entries[i].pc;

		if (i && table->entries[i].pc < table->entries[i - 1].pc)
			abort();
		if (cfi_find_fde(table, pc, &fde) &&
		    cfi_find_row(table, &fde, fde.end - 1, &scratch, &row, &range) &&
		    !unwind_range_holds(&range, fde.end - 1))
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t start = offsetof(struct wrapped, cfi), file_size = start + size;
	struct unwind_module module = { 0 };
	struct wrapped *file = size >= 2 ? calloc(1, MAX(file_size, sizeof *file)) : NULL;

	if (!file)
		return 0;
	file->elf =
		(ElfW(Ehdr)){ .e_ident = ELFMAG "\2\1", .e_shoff = sizeof file->elf, .e_shnum = 3 };
	file->sections[0] = section(0, offsetof(struct wrapped, names), sizeof names);
	file->sections[1] = section(1, start + 2, size - 2);
	file->sections[2] = section(sizeof "\0.debug_frame", start + 2, size - 2);
	memcpy(file->names, names, sizeof names);
	memcpy(file->cfi, data, size);
	((uint8_t *)file)[data[0]] ^= data[1];

	size_t index_size = unwind_file_index_size(file, file_size);
	void *index = index_size ? malloc(index_size) : NULL;
	if (index) {
		module.bias = 0x555555554000;
		unwind_module_index_file(&module, file, file_size, index);
		run_every_entry(&module.debug_frame);
		run_every_entry(&module.eh_frame);
	}
	free(index);
	free(file);
	return 0;
}
