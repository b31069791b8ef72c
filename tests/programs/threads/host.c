/*
 * host PLUGIN...: loads them as Python does, the first privately and the others for all to see, and
 * only then calls them.
 */
#include <dlfcn.h>

#include "runtime/work.h"

enum {
	PLUGIN_LIMIT = 4
};

extern void GOMP_barrier(void) __attribute__((weak));

int main(int argc, char **argv)
{
	void *plugins[PLUGIN_LIMIT];

	EXPECT(argc <= PLUGIN_LIMIT && !GOMP_barrier);
	for (int i = 1; i < argc; i++)
		EXPECT(plugins[i] =
			       dlopen(argv[i], RTLD_NOW | (i == 1 ? RTLD_LOCAL : RTLD_GLOBAL)));
	for (int i = 1; i < argc; i++)
		EXPECT(((int (*)(void))dlsym(plugins[i], "count_members"))() == 3);
	for (int i = 1; i < argc; i++)
		EXPECT(dlerror() == NULL);
	return 0;
}
