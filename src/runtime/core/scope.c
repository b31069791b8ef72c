#include "runtime/core/scope.h"

#include <link.h>

#include "runtime/signal/paths.h"

void *scope_of_module_with(const char *name, uintptr_t address)
{
	void *module = scope_open_at((void *)address);
	void *function = module ? scope_find(module, name) : NULL;

	if (function && !is_own_code((uintptr_t)function))
		return module;
	if (module)
		scope_close(module);
	return NULL;
}

struct module_search {
	size_t to_skip;
	const void *address;
};

static int find_nth_module(struct dl_phdr_info *module, size_t size UNUSED, void *context)
{
	struct module_search *search = context;

	search->address = module->dlpi_phdr;
	return !search->to_skip--;
}

void *scope_with(const char *name, uintptr_t site)
{
	void *scope = scope_find(RTLD_NEXT, name) ? RTLD_NEXT : scope_of_module_with(name, site);

	/* After a tail call the site says nothing. dlopen is not safe inside the iteration. */
	for (size_t n = 0; !scope; n++) {
		struct module_search search = { n };
		if (!dl_iterate_phdr(find_nth_module, &search))
			break;
		scope = scope_of_module_with(name, (uintptr_t)search.address);
	}
	return scope;
}

void *scope_bind(const char *name, uintptr_t site)
{
	void *scope = scope_with(name, site);
	void *function = scope ? scope_find(scope, name) : NULL;

	if (function)
		scope_open_at(function);
	if (scope && scope != RTLD_NEXT)
		scope_close(scope);
	return function;
}
