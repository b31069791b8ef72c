/* The perf event that paces samples above the tick rate. The collector tries it for the runtime. */
#pragma once

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/macros.h"

/* Time in the kernel is left out: a signal from there would end sleeps. */
static inline struct perf_event_attr perf_clock_attributes(uint32_t rate_hz)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		/* Slightly off, so as not to keep step with a program that works by the clock. */
		.sample_period = NS_PER_SECOND * 997 / 1000 / rate_hz,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
}

static inline int perf_event_open_for(const struct perf_event_attr *attributes, long tid)
{
	return (int)syscall(SYS_perf_event_open, attributes, tid, -1L, -1L, PERF_FLAG_FD_CLOEXEC);
}

/* For the calling thread. */
static inline int perf_clock_open(uint32_t rate_hz)
{
	struct perf_event_attr attributes = perf_clock_attributes(rate_hz);
	return perf_event_open_for(&attributes, 0);
}
