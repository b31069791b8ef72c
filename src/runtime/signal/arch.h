/* What the runtime needs in assembly. */
#pragma once

#include "runtime/signal/state.h"

/* Calls function(thread, context) with the stack pointer at `top`, which is aligned to 16. */
__attribute__((visibility("hidden"))) void
call_on_stack(struct thread *thread, const void *context,
	      void (*function)(struct thread *, const void *), void *top);
