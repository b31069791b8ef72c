#include "base/installation.h"

#include <libgen.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/memory.h"

char *installation_path(const char *name)
{
	scoped(free_pointer) char *program = realpath("/proc/self/exe", NULL);
	if (!program)
		program = realpath((const char *)getauxval(AT_EXECFN), NULL);
	if (!program)
		return text_format("/usr/lib/tarry/%s", name);

	/* The analysis program is in lib/tarry itself. */
	char *directory = dirname(program);
	if (strcmp(strrchr(directory, '/'), "/tarry") == 0)
		return text_format("%s/%s", directory, name);
	return text_format("%s/lib/tarry/%s", dirname(directory), name);
}
