#include "binary/elf/symbols.h"

#include <string.h>

#include "binary/names.h"

static bool is_function(const struct elf_file *file, const Elf64_Sym *symbol)
{
	int type = ELF64_ST_TYPE(symbol->st_info);

	if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS)
		return false;
	if (type == STT_FUNC || type == STT_GNU_IFUNC)
		return true;
	/* Hand-written assembly often states no type. Its local labels are not functions. */
	return type == STT_NOTYPE && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL &&
	       symbol->st_shndx < file->sections.count &&
	       (file->sections.items[symbol->st_shndx].header.sh_flags & SHF_EXECINSTR);
}

static bool choose_table(struct symbols *symbols, const struct elf_file *file, uint32_t type)
{
	symbols->file = file;
	symbols->table = elf_file_section_of_type(file, type);
	return symbols->table;
}

void symbols_read(struct symbols *symbols, const struct elf_file *binary,
		  const struct elf_file *debug_file)
{
	*symbols = (struct symbols){ 0 };
	if (!choose_table(symbols, debug_file, SHT_SYMTAB) &&
	    !choose_table(symbols, binary, SHT_SYMTAB) &&
	    !choose_table(symbols, binary, SHT_DYNSYM))
		return;

	size_t count = cursor_left(&symbols->table->bytes) / sizeof(Elf64_Sym);
	vector_reserve(&symbols->functions.entries, count);
	for (size_t i = 0; i < count; i++) {
		Elf64_Sym symbol;
		if (elf_file_symbol(symbols->file, symbols->table, i, &symbol) && symbol.st_name &&
		    is_function(symbols->file, &symbol))
			address_index_add(&symbols->functions, symbol.st_value, i);
	}
	address_index_sort(&symbols->functions);
}

void symbols_release(struct symbols *symbols)
{
	address_index_release(&symbols->functions);
}

bool symbols_are_complete(const struct symbols *symbols)
{
	return symbols->table && symbols->table->header.sh_type == SHT_SYMTAB;
}

/* Lower for the alias that a user would have written. Earlier tests weigh more. */
static uint64_t obscurity(const char *name, const Elf64_Sym *symbol)
{
	size_t length = strcspn(name, "@");
	int binding = ELF64_ST_BIND(symbol->st_info);
	uint64_t tests[] = {
		!symbol->st_size,
		MIN(strspn(name, "_"), 2),
		starts_with(name, "PMPI") || starts_with(name, "pmpi") ||
			starts_with(name, "ompi_"),
		binding == STB_LOCAL,
		binding == STB_WEAK,
	};
	uint64_t sum = 0;

	for (size_t i = 0; i < COUNT_OF(tests); i++)
		sum = sum << 2 | tests[i];
	return sum << 32 | (uint32_t)length;
}

/* Of a C++ constructor's or destructor's names, compilers define C2 or D2, and filters hold that.
 */
static bool wins_tie(const char *name, const char *other)
{
	return starts_with(name, "_Z") ? strcmp(name, other) > 0 : strcmp(name, other) < 0;
}

bool symbols_floor(const struct symbols *symbols, uint64_t address, struct symbol *symbol)
{
	const struct address_entry *entries = symbols->functions.entries.items;
	size_t count = vector_count_up_to(&symbols->functions.entries, address);
	uint64_t best = UINT64_MAX;

	for (size_t i = count; i-- && entries[i].address == entries[count - 1].address;) {
		Elf64_Sym alias;
		const char *name =
			elf_file_symbol(symbols->file, symbols->table, entries[i].value, &alias);
		uint64_t score = obscurity(name, &alias);
		if (score < best || (score == best && wins_tie(name, symbol->name))) {
			*symbol = (struct symbol){ name, alias.st_value, alias.st_size };
			best = score;
		}
	}
	return count;
}
