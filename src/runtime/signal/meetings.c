#include "runtime/signal/meetings.h"

struct meeting meetings[1 << MEETING_BITS];

static uint64_t count_of(uint64_t waiters)
{
	return waiters & ((1 << WAITER_BITS) - 1);
}

void meeting_join(uint64_t object)
{
	_Atomic uint64_t *waiters = &meeting_of(object)->waiters;
	uint64_t mark = object << WAITER_BITS, old = 0;

	while (!atomic_compare_exchange_weak(waiters, &old,
					     (!old || old - count_of(old) == mark ? mark : 0) +
						     count_of(old) + 1))
		continue;
}

void meeting_leave(uint64_t object)
{
	_Atomic uint64_t *waiters = &meeting_of(object)->waiters;
	uint64_t old = *waiters;

	while (!atomic_compare_exchange_weak(waiters, &old, count_of(old) > 1 ? old - 1 : 0))
		continue;
}

void meetings_forget(void)
{
	for (size_t i = 0; i < COUNT_OF(meetings); i++)
		if (meetings[i].waiters)
			meetings[i].waiters = 0;
}
