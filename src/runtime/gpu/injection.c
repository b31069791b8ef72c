/* The variables are never set, so the environment stays the user's. */
#include "runtime/gpu/injection.h"

#include <stdlib.h>

#include "runtime/core/environment.h"
#include "runtime/core/hook.h"
#include "runtime/core/process.h"

HOOK_PREPARE(getenv)

char *own_library_path(void)
{
	Dl_info runtime;
	return dladdr(own_library_path, &runtime) ? (char *)runtime.dli_fname : NULL;
}

static char *answer(const char *name, char *value, const void *caller)
{
	if (unlikely(strcmp(name, CUDA_INJECTION_VARIABLE) == 0) && cuda_injection_path)
		return cuda_injection_path(value, caller);
	if (unlikely(strcmp(name, "NVTX_INJECTION64_PATH") == 0) && !value && process_start())
		return own_library_path();
	return unlikely(strcmp(name, "ACC_PROFLIB") == 0) ? openacc_tool_list(value, caller)
							  : value;
}

/* Allocators call these before any constructor has run, when dlsym() would call them back. */
EXPORTED char *getenv(const char *name)
{
	return answer(name, next_getenv ? NEXT(getenv)(name) : environment_value(name),
		      __builtin_return_address(0));
}

HOOK_PREPARE(secure_getenv)

/* A program with raised privileges never loads tarry. */
EXPORTED char *secure_getenv(const char *name)
{
	return answer(name,
		      next_secure_getenv ? NEXT(secure_getenv)(name) : environment_value(name),
		      __builtin_return_address(0));
}
