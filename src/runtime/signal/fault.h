/* Recording a signal that may end the program, with the stack that it met. */
#pragma once

#include "runtime/signal/state.h"

/*
 * Safe in a handler, on any stack. `context` is the handler's third argument, or NULL for the
 * caller's own place. `is_fatal` if nothing can save the process now.
 */
void fault_record(const siginfo_t *info, const void *context, bool is_fatal);
