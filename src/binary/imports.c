#include "binary/imports.h"

#include <string.h>

#include "base/map.h"

static Elf64_Rela relocation_at(const struct section *section, size_t index)
{
	Elf64_Rela relocation;

	memcpy(&relocation, section->bytes.at + index * sizeof relocation, sizeof relocation);
	return relocation;
}

void imports_read(struct imports *imports, const struct elf_file *file, const struct isa *isa)
{
	*imports = (struct imports){ 0 };
	vector_each(section, &file->sections) {
		if (section->header.sh_type != SHT_RELA || !(section->header.sh_flags & SHF_ALLOC))
			continue;
		/* Linkers put the relative ones first. They are the bulk, and need not be read. */
		for (size_t i = cursor_left(&section->bytes) / sizeof(Elf64_Rela); i--;) {
			Elf64_Rela relocation = relocation_at(section, i);
			uint32_t type = ELF64_R_TYPE(relocation.r_info);
			if (type == isa->relocations.relative)
				break;
			if (type != isa->relocations.absolute)
				address_index_add(&imports->slots, relocation.r_offset,
						  map_pair(section - file->sections.items, i));
		}
	}
	address_index_sort(&imports->slots);
}

void imports_release(struct imports *imports)
{
	address_index_release(&imports->slots);
}

bool imports_find(const struct imports *imports, const struct elf_file *file,
		  const struct symbols *symbols, uint64_t slot, struct import *import)
{
	const struct address_entry *entry = address_index_floor(&imports->slots, slot);

	if (!entry || entry->address != slot)
		return false;

	const struct section *section = &file->sections.items[entry->value >> 32];
	Elf64_Rela relocation = relocation_at(section, (uint32_t)entry->value);
	if (!ELF64_R_SYM(relocation.r_info)) {
		struct symbol chooser;
		if (!symbols_floor(symbols, relocation.r_addend, &chooser) ||
		    chooser.address != (uint64_t)relocation.r_addend)
			return false;
		*import = (struct import){ chooser.name };
		return true;
	}

	Elf64_Sym symbol;
	if (section->header.sh_link >= file->sections.count)
		return false;
	import->name = elf_file_symbol(file, &file->sections.items[section->header.sh_link],
				       ELF64_R_SYM(relocation.r_info), &symbol);
	if (!import->name)
		return false;
	bool defined = symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC;
	import->definition = defined ? symbol.st_value : 0;
	return true;
}
