#include "runtime/regions/filters.h"

#include <link.h>
#include <string.h>

#include "runtime/core/lasting.h"
#include "runtime/signal/blocks.h"
#include "runtime/signal/memory.h"
#include "runtime/signal/modules.h"

struct known_filter {
	struct filter filter;
	const struct module *module;  /* that carries it, or NULL */
	_Atomic uint32_t recorded_in; /* the number of a process */
	struct known_filter *next;
};

static struct known_filter *_Atomic built_in;

static struct filter filter_of_run(void)
{
	static const uint8_t *_Atomic rules;

	/* Threads that race attach it more than once, which does no harm. */
	if (!rules && process.hub && process.hub->filter_size)
		rules = shared_memory_attach(process.hub->filter_segment);
	return (struct filter){ rules, rules && process.hub ? process.hub->filter_size : 0 };
}

bool filters_exclude(struct filter_subject subject)
{
	return filter_excludes(filter_of_run(), subject);
}

bool filters_exclude_described(const struct tarry_function *function)
{
	const char *symbol = (const char *)(function + 1), *name = strchr(symbol, '\0') + 1;

	return filters_exclude((struct filter_subject){ strchr(name, '\0') + 1, name, symbol });
}

void filters_add_built_in(const struct filter *filter)
{
	struct thread *thread = regions_claim();
	if (!thread)
		return;

	thread->checked_module = NULL;
	struct known_filter draft = { *filter, module_at(thread, (uintptr_t)filter->rules) };
	struct known_filter *known = built_in;
	while (known && (known->filter.rules != filter->rules || known->module != draft.module))
		known = known->next;
	if (!known && draft.module && (known = lasting_allocate(sizeof *known))) {
		*known = draft;
		while (!atomic_compare_exchange_weak(&built_in, &known->next, known))
			continue;
	}
	thread_release(thread);
}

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

static const char *find_symbol(struct symbol_file *file, const struct module *module,
			       uintptr_t address)
{
	if (file->module != module) {
		pages_free(file->bytes, file->size);
		*file = (struct symbol_file){ module };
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

static void record_filter(struct thread *thread, struct known_filter *known, struct filter filter)
{
	if (atomic_exchange(&known->recorded_in, process.number) == process.number)
		return;

	uint32_t binary = known->module ? path_of_address(thread, (uintptr_t)filter.rules) : 0;
	for (size_t at = 0; at < filter.size; at += RECORD_BLOB_LIMIT)
		record_with_blob(thread, RECORD_FILTER, FIELDS(at, filter.size, binary),
				 filter.rules + at, filter.size - at);
}

static bool excludes(struct thread *thread, struct known_filter *known, struct filter filter,
		     const struct module *module, uintptr_t address)
{
	if (!filter.size)
		return false;
	record_filter(thread, known, filter);

	const char *symbol = find_symbol(&thread->regions->symbol_file, module, address);
	return symbol && !strchr(symbol, '.') && filter_excludes_symbol(filter, symbol);
}

bool filters_exclude_address(struct thread *thread, uintptr_t address)
{
	static struct known_filter of_run;

	thread->checked_module = NULL;
	const struct module *module = module_at(thread, address);
	if (!module)
		return false;
	for (struct known_filter *known = built_in; known; known = known->next)
		if (known->module == module &&
		    excludes(thread, known, known->filter, module, address))
			return true;
	return excludes(thread, &of_run, filter_of_run(), module, address);
}
