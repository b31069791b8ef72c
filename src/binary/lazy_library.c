#include "binary/lazy_library.h"

#include <dlfcn.h>
#include <string.h>

#include "base/error.h"

bool lazy_library_load(const char *soname, const char *const *names, void *functions, size_t count,
		       const char *consequence)
{
	void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);

	for (size_t i = 0; i < count; i++) {
		void *function = library ? dlsym(library, names[i]) : NULL;
		if (!function) {
			say("%s, so %s", dlerror(), consequence);
			return false;
		}
		memcpy((void **)functions + i, &function, sizeof function);
	}
	return true;
}
