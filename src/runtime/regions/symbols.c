#include "runtime/regions/symbols.h"

#include <link.h>

#include "runtime/signal/memory.h"

/* `count` items of a file, if it has them. */
static const void *part_of(const struct symbol_file *file, uint64_t offset, uint64_t count,
			   size_t item_size)
{
	return offset <= file->size && count <= (file->size - offset) / item_size
		       ? (const char *)file->bytes + offset
		       : NULL;
}

static const char *find_in_table(const struct symbol_file *file, const ElfW(Shdr) * table,
				 const ElfW(Shdr) * strings, uintptr_t address)
{
	size_t count = table->sh_size / sizeof(ElfW(Sym));
	const ElfW(Sym) *symbols = part_of(file, table->sh_offset, count, sizeof *symbols);
	const char *names = part_of(file, strings->sh_offset, strings->sh_size, 1);

	if (!symbols || !names || !strings->sh_size || names[strings->sh_size - 1])
		return NULL;

	const char *found = NULL;
	for (const ElfW(Sym) *symbol = symbols; symbol < symbols + count; symbol++) {
		if (symbol->st_value != address || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
		    symbol->st_name >= strings->sh_size)
			continue;
		if (found) /* of several names, analysis knows which to take */
			return NULL;
		found = names + symbol->st_name;
	}
	return found;
}

void symbol_file_release(struct symbol_file *file)
{
	pages_free(file->bytes, file->size);
	*file = (struct symbol_file){ 0 };
}

const char *symbol_find(struct symbol_file *file, const struct module *module, uintptr_t address)
{
	if (file->module != module) {
		symbol_file_release(file);
		file->module = module;
		file->bytes = module_map_file(module, &file->size);
	}
	const ElfW(Ehdr) *header = file->bytes ? part_of(file, 0, 1, sizeof *header) : NULL;
	const ElfW(Shdr) *sections =
		header ? part_of(file, header->e_shoff, header->e_shnum, sizeof *sections) : NULL;

	for (size_t i = 0; sections && i < header->e_shnum; i++)
		if (sections[i].sh_type == SHT_SYMTAB && sections[i].sh_link < header->e_shnum)
			return find_in_table(file, &sections[i], &sections[sections[i].sh_link],
					     address - module->loaded_tables.bias);
	return NULL;
}
