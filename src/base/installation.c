#include "base/installation.h"

#include <libgen.h>

#include "base/memory.h"

char *installation_path(const char *name)
{
	scoped(free_pointer) char *program = realpath("/proc/self/exe", NULL);
	return text_format("%s/lib/tarry/%s", program ? dirname(dirname(program)) : "/usr", name);
}
