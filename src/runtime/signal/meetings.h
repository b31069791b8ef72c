/*
 * Where threads that wait for an object meet those that release it. A release that nobody waits
 * for needs no record, and learns that from one read of a word that nobody writes.
 */
#pragma once

#include <stdatomic.h>

#include "base/macros.h"

enum {
	MEETING_BITS = 11,
	WAITER_BITS = 16
};

/* Objects share these by a hash of their addresses. */
struct meeting {
	/* The count of waiters. Above it stands their object, or 0 if they wait for several. */
	_Atomic uint64_t waiters;
	_Atomic uint64_t signal_ticks; /* of the latest release that was recorded */
	_Atomic uint64_t taken_ticks;  /* when a long wait for an OpenMP lock last ended */
	_Atomic uint64_t round;	       /* of a barrier */
};

#pragma GCC visibility push(hidden)
extern struct meeting meetings[1 << MEETING_BITS];
#pragma GCC visibility pop

/* An object's low two bits are free, to tell the rounds of a barrier apart. */
static ALWAYS_INLINE struct meeting *meeting_of(uint64_t object)
{
	return &meetings[(object >> 2) * 0x9e3779b97f4a7c15u >> (64 - MEETING_BITS)];
}

static ALWAYS_INLINE bool meeting_has_waiters(uint64_t object)
{
	uint64_t waiters = atomic_load_explicit(&meeting_of(object)->waiters, memory_order_relaxed);

	return unlikely(waiters) &&
	       (!(waiters >> WAITER_BITS) || !((waiters ^ object << WAITER_BITS) >> WAITER_BITS));
}

void meeting_join(uint64_t object);
void meeting_leave(uint64_t object);

/* In a forked child, where the waiters are gone. */
void meetings_forget(void);
