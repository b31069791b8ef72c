/*
 * Regions that the program names. While one is open it is the root of all the thread's paths, so
 * samples, calls, parallel regions and tasks fall below it.
 */
#pragma once

#include <tarry/runtime.h>

#include "runtime/regions/contexts.h"

extern const struct tarry_api named_api;

/* For libraries whose ranges end by their order or by a number, either of which `owner` tells. */
void named_begin_owned(struct tarry_name *name, const void *owner, uintptr_t site, uintptr_t sp);
/* Returns false if the thread has no open range of that owner. */
bool named_end_owned(const void *owner, uintptr_t site, uintptr_t sp);
