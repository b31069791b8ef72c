/*
 * What the hooks on libc's calls that may sleep have in common. All their arguments are words, so
 * one shape serves them all; each gets its name from an assembler label, past libc's prototype.
 */
#pragma once

#include "runtime/core/hook.h"
#include "runtime/core/waits.h"

#define WORDS long a, long b, long c, long d, long e, long f
typedef long word_function(WORDS);

/*
 * These calls come from anywhere, so no thread is adopted here. A child made by a raw clone shares
 * the thread's state or its block, and is told apart by its stack or by `is_original`.
 */
static ALWAYS_INLINE struct thread *claim_if_safe(void)
{
	struct thread *thread = current_thread;
	uintptr_t here = (uintptr_t)&thread;

	return thread && here >= thread->stack_low && here < thread->stack_high &&
			       *process.is_original
		       ? claim_outside_waits()
		       : NULL;
}

/* Makes a call, and gives any time that it sleeps a path that ends in `name`. */
long blocking_call(const struct path_name *name, word_function *real, WORDS);
