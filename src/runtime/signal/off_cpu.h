/*
 * Time off the CPU: what the wall clock gains on the thread's CPU clock. It was spent blocked if
 * the kernel has counted a sleep since, and otherwise runnable without a core. No signal is
 * involved, so no sleep is cut short.
 */
#pragma once

#include "runtime/signal/state.h"

void off_cpu_start(struct thread *thread);

/* Records what has built up, with the thread now running at `path` (or 0). */
void off_cpu_settle(struct thread *thread, uint32_t path, uint64_t ticks, uint64_t cpu_ns);

/* Records any sleep so far and sets waits for a core aside, so that neither seems the call's. */
void off_cpu_before_call(struct thread *thread, uint64_t ticks);

/* Charges a call that has just returned with as much of it as the call took. */
void off_cpu_after_call(struct thread *thread, uint32_t path, uint64_t enter_ticks,
			uint64_t leave_ticks);

/* For the collector, which records the call at `path` (0: none) if the thread never wakes. */
static ALWAYS_INLINE void blocking_note(struct thread *thread, uint32_t path, uint64_t ticks)
{
	struct block_slot *slot = thread->writer.slot;

	atomic_store_explicit(&slot->blocking_since, ticks, memory_order_relaxed);
	atomic_store_explicit(&slot->blocking_path, path, memory_order_relaxed);
}

/* Before a thread's last off_cpu_settle(): it may have been cancelled inside a blocking call. */
void off_cpu_end(struct thread *thread);

/* Counts bytes of I/O. They are recorded at the next sample, or when the slot is needed. */
void io_sums_add(struct thread *thread, uint32_t path, enum counted counted, uint64_t bytes);
void io_sums_flush(struct thread *thread);
