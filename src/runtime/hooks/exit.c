/* The endings that run no exit handlers. */
#include <stdlib.h>

#include "runtime/core/hook.h"
#include "runtime/core/process.h"

HOOK_PREPARE(_exit)

EXPORTED void _exit(int status)
{
	process_end();
	NEXT(_exit)(status);
	__builtin_unreachable();
}

EXPORTED void _Exit(int status)
{
	_exit(status);
}
