/* Instrumented functions. The thread must be busy. */
#pragma once

#include "runtime/regions/contexts.h"

/* Leaves the functions that an exception or a jump has ended, given a stack pointer of the code. */
void functions_drop_ended(struct thread *thread, uintptr_t sp);

/* Does so for all that are inside `survivor`. */
void functions_unwind_to(struct thread *thread, const struct context *survivor);

/* Finds or makes the context by walking the stack. Returns NULL if it can only be counted. */
struct context *function_context(struct thread *thread, const struct arrival *arrival);

/*
 * For a call that interrupts the runtime, as a signal handler's can, when the thread is busy with
 * something else. The second function counts those calls later, without their paths.
 */
void function_note_missed(struct regions *regions, const struct arrival *arrival);
void functions_count_missed(struct thread *thread);
