/* Libraries that few reports need and that would cost every report milliseconds to load. */
#pragma once

#include "base/macros.h"

/*
 * Loads a library for good, and fills `functions`, a struct of `count` function pointers, in the
 * order of `names`. If it cannot, it says so, ending in `consequence`, and returns false.
 */
bool lazy_library_load(const char *soname, const char *const *names, void *functions, size_t count,
		       const char *consequence);
