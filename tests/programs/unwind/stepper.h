/* Runs a function one instruction at a time and keeps a shadow stack of its calls. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct shadow_stack {
	size_t depth;
	struct {
		uintptr_t return_address, sp;
	} calls[256]; /* outermost first */
};

typedef void step_visitor(const void *ucontext, const struct shadow_stack *shadow);

/* Arranges for the caller's next call, which must be of `function`, to be stepped through. */
void stepper_arm(void (*function)(void), step_visitor *visitor);
