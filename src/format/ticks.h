/* The clock of a recording. Its unit is a few nanoseconds; RECORD_CLOCK anchors calibrate it. */
#pragma once

#include "base/clock.h"

enum tick_source {
	TICKS_MONOTONIC_RAW,
	TICKS_TSC
};

enum {
	NS_PER_RAW_TICK = 8
};

/* The bits shifted out are below either clock's resolution, and would lengthen every record. */
static ALWAYS_INLINE uint64_t ticks_read(enum tick_source source)
{
#ifdef __x86_64__
	if (likely(source == TICKS_TSC))
		return __builtin_ia32_rdtsc() >> 4;
#endif
	(void)source;
	return clock_ns(CLOCK_MONOTONIC_RAW) / NS_PER_RAW_TICK;
}
