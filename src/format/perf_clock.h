/* The perf event that paces samples where a CPU timer will not do. */
#pragma once

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/macros.h"

/* Slightly off, so as not to keep step with the tick, or a program that works by the clock. */
static inline uint64_t perf_clock_period_ns(uint32_t rate_hz)
{
	return NS_PER_SECOND * 997 / 1000 / rate_hz;
}

/* Time in the kernel is left out: a signal from there would end sleeps. */
static inline struct perf_event_attr perf_clock_attributes(uint32_t rate_hz)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = perf_clock_period_ns(rate_hz),
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
}

/* Thread 0 is the calling one. */
static inline int perf_open_in_group(const struct perf_event_attr *attributes, pid_t thread,
				     int leader)
{
	return (int)syscall(SYS_perf_event_open, attributes, (long)thread, -1L, (long)leader,
			    PERF_FLAG_FD_CLOEXEC);
}

static inline int perf_open(const struct perf_event_attr *attributes, pid_t thread)
{
	return perf_open_in_group(attributes, thread, -1);
}

static inline int perf_clock_open(uint32_t rate_hz)
{
	struct perf_event_attr attributes = perf_clock_attributes(rate_hz);
	return perf_open(&attributes, 0);
}
