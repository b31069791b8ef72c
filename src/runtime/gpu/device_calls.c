#include "runtime/gpu/device_calls.h"

__thread struct stepper launch_tickets;
__thread uint64_t device_allocations;

uint64_t ticket_next(void)
{
	static _Atomic uint64_t latest = UINT64_C(1) << 55;

	return atomic_fetch_add_explicit(&latest, 1, memory_order_relaxed) + 1;
}
