/* The life of a measured process. */
#pragma once

#include "runtime/signal/state.h"

/*
 * Starts measuring, the first time that the main thread calls it. Hooks call it too, since other
 * libraries' constructors run before ours. Returns whether the process is measured.
 */
bool process_start(void);

/* The calling thread, if it is measured and not a vfork child that borrows its memory. */
struct thread *process_own_thread(void);

/* In the child of a fork. */
void process_after_fork(void);

/* Records that the process is about to exit. */
void process_end(void);
