/* A subject for single_step: a library's _init, constructors, destructors and _fini. */
#include <dlfcn.h>
#include <stdlib.h>

void subject(void)
{
	void *library = dlopen("libresolv.so.2", RTLD_LAZY);

	if (!library || dlclose(library))
		abort();
}
