/* deep_binding LIBRARY ARGUMENTS...: calls the main() of a library opened with RTLD_DEEPBIND. */
#include <dlfcn.h>

int main(int argc, char **argv)
{
	void *library = dlopen(argv[1], RTLD_NOW | RTLD_DEEPBIND);
	int (*its_main)(int, char **) = library ? dlsym(library, "main") : 0;

	return its_main ? its_main(argc - 1, argv + 1) : 1;
}
