/*
 * Kernel frames below a sample. They need a perf event, which doubles the interrupts, so a thread
 * has one only while it spends much of its time in the kernel. The event sends no signal.
 */
#pragma once

#include "runtime/signal/state.h"

/* Call it at each sample: it opens or closes the event as the thread's habits change. */
void kernel_watch(struct thread *thread);

/* The latest kernel stack that was entered from `pc`, or NULL. */
const struct kernel_stack *kernel_stack_at(struct thread *thread, uintptr_t pc);

void kernel_stop(struct thread *thread);

/* Whether the tick that has just fired found the thread in the kernel. Ask at every tick. */
bool kernel_took_tick(struct thread *thread);
