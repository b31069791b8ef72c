/* The numbers that tie device work to its launch, and how they are kept short in a stream. */
#pragma once

#include "runtime/signal/writer.h"

#pragma GCC visibility push(hidden)
extern _Atomic uint64_t recent_ticket;
#pragma GCC visibility pop

/* CUPTI counts every call in 32 bits, which a long run exhausts. */
static ALWAYS_INLINE uint64_t ticket_of(uint32_t correlation_id)
{
	uint64_t known = atomic_load_explicit(&recent_ticket, memory_order_relaxed);
	int32_t ahead = (int32_t)(correlation_id - (uint32_t)known);

	if (unlikely(ahead > 1 << 20))
		atomic_store_explicit(&recent_ticket, known + ahead, memory_order_relaxed);
	return known + ahead;
}

/* The previous value of a field that is stored as a step. */
struct stepper {
	uint64_t value;
	uint32_t block;
};

/* The record must be the next that the thread writes. */
static ALWAYS_INLINE uint64_t step_to(struct stepper *stepper, struct thread *thread,
				      uint64_t value)
{
	writer_room(thread);

	uint64_t previous = stepper->block == thread->writer.sequence ? stepper->value : 0;
	*stepper = (struct stepper){ value, thread->writer.sequence };
	return zigzag_encode((int64_t)(value - previous));
}
