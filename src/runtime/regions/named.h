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

/* Has whichever thread began the range end it, when that next begins or ends a region. */
void named_end_elsewhere(const void *owner);

/* The thread must be busy in these two. */

/* Ends a function's parameters or, if it `was_skipped` by a jump, all that it began. */
void named_close_with(struct thread *thread, const struct context *function, bool was_skipped);
void named_close_all(struct thread *thread);
