#include "unwind/elf_file.h"

#include "unwind/bytes.h"

/* NULL unless all `count` items lie in the file, aligned. */
static const void *array_at(const struct elf_file *file, uint64_t offset, uint64_t count,
			    size_t item_size)
{
	if (offset > file->size || count > (file->size - offset) / item_size ||
	    ((uintptr_t)file->bytes + offset) % MIN(item_size, WORD))
		return NULL;
	return file->bytes + offset;
}

const ElfW(Ehdr) * elf_header(const struct elf_file *file)
{
	const ElfW(Ehdr) *elf = array_at(file, 0, 1, sizeof *elf);

	return elf && bytes_equal(elf->e_ident, ELFMAG, SELFMAG) &&
			       elf->e_ident[EI_CLASS] == ELFCLASS64 &&
			       elf->e_ident[EI_DATA] == ELFDATA2LSB
		       ? elf
		       : NULL;
}

size_t elf_segments(const struct elf_file *file, const ElfW(Phdr) * *segments)
{
	const ElfW(Ehdr) *elf = elf_header(file);

	*segments = elf ? array_at(file, elf->e_phoff, elf->e_phnum, sizeof **segments) : NULL;
	return *segments ? elf->e_phnum : 0;
}

const uint8_t *elf_section_bytes(const struct elf_file *file, const ElfW(Shdr) * section)
{
	if (section->sh_type == SHT_NOBITS || (section->sh_flags & SHF_COMPRESSED))
		return NULL;
	return array_at(file, section->sh_offset, section->sh_size, 1);
}

const ElfW(Shdr) * elf_any_section(const struct elf_file *file, const char *name, size_t name_size)
{
	const ElfW(Ehdr) *elf = elf_header(file);
	const ElfW(Shdr) *sections =
		elf ? array_at(file, elf->e_shoff, elf->e_shnum, sizeof *sections) : NULL;

	if (!sections || elf->e_shstrndx >= elf->e_shnum)
		return NULL;
	const uint8_t *names = elf_section_bytes(file, &sections[elf->e_shstrndx]);

	for (size_t i = 0; names && i < elf->e_shnum; i++)
		if (sections[i].sh_name + name_size <= sections[elf->e_shstrndx].sh_size &&
		    bytes_equal(names + sections[i].sh_name, name, name_size))
			return &sections[i];
	return NULL;
}

const ElfW(Shdr) * elf_section(const struct elf_file *file, const char *name, size_t name_size)
{
	const ElfW(Shdr) *section = elf_any_section(file, name, name_size);

	return section && elf_section_bytes(file, section) ? section : NULL;
}
