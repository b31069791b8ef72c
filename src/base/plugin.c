#include "base/plugin.h"

#include <dlfcn.h>

#include "base/installation.h"
#include "base/memory.h"

struct error *plugin_find(const char *plugin, const char *symbol, void **address)
{
	scoped(free_pointer) char *stem = installation_path(plugin);
	scoped(free_pointer) char *path = text_format("%s.so", stem);
	void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);

	*address = library ? dlsym(library, symbol) : NULL;
	return *address ? NULL : error_new("cannot load a part of tarry: %s", dlerror());
}
