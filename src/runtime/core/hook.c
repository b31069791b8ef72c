#include "runtime/core/hook.h"

#include <string.h>

#include "base/text.h"
#include "runtime/signal/memory.h"

/* Where a function has several versions, dlsym before glibc 2.36 gives the oldest. */
static const char *current_version(const char *name)
{
	if (starts_with(name, "pthread_cond_"))
		return "GLIBC_2.3.2";
	return starts_with(name, "posix_spawn") ? "GLIBC_2.15" : NULL;
}

void *hook_find(const char *name)
{
	KEEP_ERRNO;
	const char *version = current_version(name);
	void *function = dlsym(RTLD_NEXT, name);
	void *versioned = version ? dlvsym(RTLD_NEXT, name, version) : NULL;
	Dl_info first, second;

	/* The program must not find an error of ours waiting. */
	if (!function || (version && !versioned))
		dlerror();
	/* Another preloaded tool's definition has no version, and comes before libc's. */
	if (versioned && versioned != function && dladdr(function, &first) &&
	    dladdr(versioned, &second) && first.dli_fbase == second.dli_fbase)
		return versioned;
	return function;
}
