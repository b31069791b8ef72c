/* Taking a sample. */
#pragma once

#include "runtime/signal/state.h"

/* Call it once for each signal from the thread's sampler. */
bool sample_is_wanted(struct thread *thread, bool from_timer);

/* Records the stack that the signal interrupted, weighted by the CPU time since the last one. */
void sample_take(struct thread *thread, const void *context);

/* Finds the path that the signal interrupted. Returns false if it is not safe to walk just now. */
bool sample_place(struct thread *thread, const void *context, bool with_kernel, uint32_t *path);

/* Records the sample that came while the thread was busy, on the path of its latest call. */
void sample_take_deferred(struct thread *thread);

/* Charges the CPU time that no sample has yet to `path`. */
void sample_record(struct thread *thread, uint32_t path, uint64_t ticks);

/*
 * Records all else that has built up since the previous call, with the thread now at `path` (or 0),
 * and returns the CPU microseconds since then.
 */
uint64_t sample_settle(struct thread *thread, uint32_t path, uint64_t ticks);
