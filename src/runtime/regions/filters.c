#include "runtime/regions/filters.h"

#include <string.h>

#include "runtime/core/lasting.h"
#include "runtime/signal/blocks.h"
#include "runtime/signal/memory.h"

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

	const char *symbol = symbol_find(&thread->regions->symbol_file, module, address);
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
