/* The perf event that paces samples above the tick rate. The collector tries it for the runtime. */
#pragma once

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/macros.h"

/* For the calling thread. Time in the kernel is left out: a signal from there would end sleeps. */
static inline int perf_clock_open(uint32_t rate_hz)
{
	struct perf_event_attr attributes = {
		.size = sizeof attributes,
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		/* Slightly off, so as not to keep step with a program that works by the clock. */
		.sample_period = NS_PER_SECOND * 997 / 1000 / rate_hz,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	return (int)syscall(SYS_perf_event_open, &attributes, 0L, -1L, -1L, PERF_FLAG_FD_CLOEXEC);
}
