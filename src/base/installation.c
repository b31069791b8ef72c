#include "base/installation.h"

#include <libgen.h>
#include <sys/auxv.h>

#include "base/memory.h"

char *installation_path(const char *name)
{
	scoped(free_pointer) char *program = realpath("/proc/self/exe", NULL);
	if (!program)
		program = realpath((const char *)getauxval(AT_EXECFN), NULL);
	return text_format("%s/lib/tarry/%s", program ? dirname(dirname(program)) : "/usr", name);
}
