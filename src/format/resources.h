/* What `tarry stat` follows besides counters. All but the first only grow. */
#pragma once

#include "base/macros.h"

/* Stored, so new values go last. */
enum resource {
	RESOURCE_MEMORY = 0,
	RESOURCE_PEAK_MEMORY = 1,
	RESOURCE_USER_TIME = 2,
	RESOURCE_SYSTEM_TIME = 3,
	RESOURCE_MINOR_FAULTS = 4,
	RESOURCE_MAJOR_FAULTS = 5,
	RESOURCE_SLEEPS = 6,
	RESOURCE_PREEMPTIONS = 7,
	RESOURCE_BYTES_READ = 8,
	RESOURCE_BYTES_WRITTEN = 9,
	RESOURCE_COUNT
};

static const struct resource_kind {
	const char *id, *words, *title;
	enum {
		IN_NUMBERS,
		IN_BYTES,
		IN_NANOSECONDS
	} unit;
} resource_kinds[RESOURCE_COUNT] UNUSED = {
	[RESOURCE_MEMORY] = { "memory", "memory", "memory", IN_BYTES },
	[RESOURCE_PEAK_MEMORY] = { "peak_memory", "peak memory", "peak", IN_BYTES },
	[RESOURCE_USER_TIME] = { "user_time", "user time", "user", IN_NANOSECONDS },
	[RESOURCE_SYSTEM_TIME] = { "system_time", "system time", "system", IN_NANOSECONDS },
	[RESOURCE_MINOR_FAULTS] = { "minor_faults", "minor faults", "minor" },
	[RESOURCE_MAJOR_FAULTS] = { "major_faults", "major faults", "major" },
	[RESOURCE_SLEEPS] = { "sleeps", "sleeps", "sleeps" },
	[RESOURCE_PREEMPTIONS] = { "preemptions", "preemptions", "preempt." },
	[RESOURCE_BYTES_READ] = { "bytes_read", "read", "read", IN_BYTES },
	[RESOURCE_BYTES_WRITTEN] = { "bytes_written", "written", "written", IN_BYTES },
};
