/* What lasts as long as the process. Any thread may add to it, without a lock or malloc(). */
#pragma once

#include "runtime/signal/paths.h"

/* Zeroed, and aligned for any word. NULL without memory. */
void *lasting_allocate(size_t size);

/* The one root that all threads use for a path that path_root_capture() has found, or NULL. */
const struct path_root *lasting_root(const struct path_root *draft);
