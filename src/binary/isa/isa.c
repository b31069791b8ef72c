#include "binary/isa/isa.h"

#include <string.h>

#include "binary/names.h"

static void decode_nothing(struct instruction *instruction, size_t left)
{
	instruction->size = MIN(left, 2);
}

static struct operation lift_nothing(const struct instruction *instruction __attribute__((unused)))
{
	return (struct operation){ 0 };
}

const struct isa *isa_for(const struct elf_file *file)
{
	static const struct isa unknown = { .decode = decode_nothing, .lift = lift_nothing };

	switch (file->header.e_machine) {
	case EM_X86_64:
		return &isa_x86_64;
	case EM_AARCH64:
		return &isa_aarch64;
	case EM_PPC64:
		return &isa_power;
	default:
		return &unknown;
	}
}

const struct section *plt_section_at(const struct elf_file *file, uint64_t address)
{
	const struct section *section = elf_file_section_at(file, address);

	if (section && (starts_with(section->name, ".plt") || starts_with(section->name, ".iplt")))
		return section;
	return NULL;
}

uint64_t toc_of(const struct elf_file *file)
{
	const struct section *got = elf_file_section(file, ".got");

	return got ? got->header.sh_addr + 0x8000 : 0;
}

bool mnemonic_has_stem(const char *mnemonic, const char *stems)
{
	while (*stems) {
		size_t length = strcspn(stems, " ");
		if (*mnemonic == *stems && strncmp(mnemonic, stems, length) == 0)
			return true;
		stems += length + !!stems[length];
	}
	return false;
}
