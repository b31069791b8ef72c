/* Standing in for a function of another library. */
#pragma once

#include <dlfcn.h>
#include <stdatomic.h>

#include "base/macros.h"

#define EXPORTED __attribute__((visibility("default")))

/* The definition of `name` that ours hides. dlsym is not signal-safe: see HOOK_PREPARE. */
#define NEXT(name) ((__typeof__(&(name)))hook_next(&next_##name, #name))

/* Declares the slot for NEXT(name), and fills it at start-up for calls from a handler or vfork. */
#define HOOK_PREPARE(name)                                         \
	static void *_Atomic next_##name;                          \
	__attribute__((constructor)) static void find_##name(void) \
	{                                                          \
		hook_next(&next_##name, #name);                    \
	}

void *hook_find(const char *name);

static inline void *hook_next(void *_Atomic *slot, const char *name)
{
	void *function = atomic_load_explicit(slot, memory_order_relaxed);

	if (unlikely(!function))
		*slot = function = hook_find(name);
	return function;
}
