/*
 * The counters of `tarry run -e`. A thread has a perf event for each. It signals after a period,
 * and what it has counted by then goes to the interrupted call path. Those that cannot signal are
 * read at the samples of time. All of this needs the thread to be busy, and keeps errno.
 */
#pragma once

#include "runtime/signal/state.h"

void counters_start(struct thread *thread);
void counters_stop(struct thread *thread);

/* For a perf event's signal, also while the thread is busy. Returns false if it is no counter's. */
bool counters_overflow(struct thread *thread, const siginfo_t *info, const void *context);

/* Charges the counters that overflowed while the thread was busy. */
void counters_take_due(struct thread *thread, uint32_t path);

/* Call it at each sample of time, with the CPU time that this leaves to later ones. */
void counters_at_sample(struct thread *thread, uint32_t path, uint64_t backlog_ns);

/* Call it when the thread has been off its core: it charges switches and migrations. */
void counters_at_switch(struct thread *thread, uint32_t path);

/* Charges what every counter has built up, as at the boundary of a region. */
void counters_settle(struct thread *thread, uint32_t path);

/*
 * The processor may say which instruction caused the event, while the signal comes some later.
 * Makes that the innermost frame, and returns the new number of frames.
 */
size_t counters_correct_stack(struct thread *thread, uintptr_t *frames, size_t count,
			      size_t capacity);
