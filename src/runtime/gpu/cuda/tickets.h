/* The numbers that tie device work to its launch. */
#pragma once

#include <stdatomic.h>

#include "base/macros.h"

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
