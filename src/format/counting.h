/* The perf events that stand for a counter, and the arithmetic on what they read. */
#pragma once

#include <linux/perf_event.h>

#include "base/macros.h"

#define COUNTER_READ_FORMAT (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* The call path of what is counted without samples. */
#define WHOLE_THREAD "<whole thread>"

enum {
	SAMPLED_TERM_LIMIT = 32,
	TERM_LIMIT = 512
};

/* A counter is the sum of its terms. Most have one. */
struct counter_term {
	struct perf_event_attr attributes;
	double factor;
	bool joins; /* it is the term before, on another type of core */
};

static inline bool term_is_hardware(const struct perf_event_attr *attributes)
{
	return attributes->type != PERF_TYPE_SOFTWARE && attributes->type != PERF_TYPE_BREAKPOINT &&
	       attributes->type != PERF_TYPE_TRACEPOINT;
}

static inline bool term_is_clock(const struct perf_event_attr *attributes)
{
	return attributes->type == PERF_TYPE_SOFTWARE &&
	       (attributes->config == PERF_COUNT_SW_TASK_CLOCK ||
		attributes->config == PERF_COUNT_SW_CPU_CLOCK);
}

static inline bool term_counts_switches(const struct perf_event_attr *attributes)
{
	return attributes->type == PERF_TYPE_SOFTWARE &&
	       (attributes->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		attributes->config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

/* As the kernel gives it for COUNTER_READ_FORMAT. */
struct counter_reading {
	uint64_t count, enabled_ns, running_ns;
};

static inline void reading_add(struct counter_reading *sum, struct counter_reading more)
{
	sum->count += more.count;
	sum->enabled_ns += more.enabled_ns;
	sum->running_ns += more.running_ns;
}

static inline struct counter_reading reading_since(struct counter_reading now,
						   struct counter_reading before)
{
	return (struct counter_reading){ now.count - MIN(before.count, now.count),
					 now.enabled_ns - MIN(before.enabled_ns, now.enabled_ns),
					 now.running_ns - MIN(before.running_ns, now.running_ns) };
}

/* The part of its time that a term was on the processor, together with those that it joins. */
static inline double term_coverage(const struct counter_term *terms,
				   const struct counter_reading *readings, size_t count,
				   size_t index)
{
	uint64_t enabled_ns = 0, running_ns = 0;

	while (index && terms[index].joins)
		index--;
	do {
		enabled_ns = MAX(enabled_ns, readings[index].enabled_ns);
		running_ns += readings[index].running_ns;
	} while (++index < count && terms[index].joins);
	return running_ns < enabled_ns ? (double)running_ns / (double)enabled_ns : 1;
}

struct counter_value {
	double count;	 /* scaled up to the whole time */
	double coverage; /* 0 if it was not counted, and `count` then means nothing */
	double seconds;	 /* that the coverage is a part of */
};

static inline struct counter_value counter_evaluate(const struct counter_term *terms,
						    const struct counter_reading *readings,
						    size_t count)
{
	struct counter_value value = { .coverage = 1 };

	for (size_t i = 0; i < count; i++) {
		double coverage = term_coverage(terms, readings, count, i);
		if (coverage > 0)
			value.count += terms[i].factor * (double)readings[i].count / coverage;
		value.coverage = MIN(value.coverage, coverage);
		value.seconds = MAX(value.seconds, (double)readings[i].enabled_ns / NS_PER_SECOND);
	}
	return value;
}
