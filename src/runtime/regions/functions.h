/* Instrumented functions. The thread must be busy. */
#pragma once

#include "runtime/regions/contexts.h"

/* Leaves the functions that an exception or a jump has ended, given a stack pointer of the code. */
void functions_drop_ended(struct thread *thread, uintptr_t sp);

/* Does so for all that are inside `survivor`. */
void functions_unwind_to(struct thread *thread, const struct context *survivor);

/* One call of a hook. */
struct arrival {
	const void *function; /* its struct tarry_function, or else its address */
	uintptr_t return_address, sp;
	uintptr_t site; /* that the hook returns to */
	bool is_described;
};

/* Finds or makes the context by walking the stack. Returns NULL if it can only be counted. */
struct context *function_context(struct thread *thread, const struct arrival *arrival);
