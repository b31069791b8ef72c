/* Questions to the dynamic loader. None leaves an error behind for the program's dlerror(). */
#pragma once

#include <dlfcn.h>

#include "base/macros.h"

static inline void *loader_answer(void *answer)
{
	if (!answer)
		dlerror();
	return answer;
}

static inline void *scope_find(void *scope, const char *name)
{
	return loader_answer(dlsym(scope, name));
}

/*
 * A handle, to be closed, that searches a loaded module and those it needs: what a plug-in sees
 * beside the global scope. NULL for the program itself.
 */
static inline void *scope_open_at(const void *address)
{
	Dl_info module;

	if (!dladdr(address, &module))
		return NULL;
	return loader_answer(dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD));
}

/* Not through our own dlclose, which would void every cached binding and call path. */
static inline void scope_close(void *scope)
{
	int (*real_dlclose)(void *) = scope_find(RTLD_NEXT, "dlclose");

	real_dlclose(scope);
}

/* scope_open_at(), if a definition of `name` that is not ours is found there. Otherwise NULL. */
void *scope_of_module_with(const char *name, uintptr_t address);

/*
 * Where to find the definition of `name` that ours hides from the code at `site`: RTLD_NEXT, or the
 * handle, to be closed, of a module that has it privately, as a Python module may. NULL if nowhere.
 */
void *scope_with(const char *name, uintptr_t site);

/* That definition, whose module then stays loaded for good; or NULL. */
void *scope_bind(const char *name, uintptr_t site);
