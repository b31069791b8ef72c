/* Trying counters out, so that what cannot work is refused before the program starts. */
#pragma once

#include "host/counter.h"

/*
 * Completes the attributes of a resolved counter and opens it once. `rate_hz` is 0 for counting
 * alone, and else the usual rate of samples. If that fails, the counter gets its refusal.
 */
void counter_probe(struct counter *counter, uint32_t rate_hz);

/* Why perf_event_open() failed with that errno, and what to do about it. The caller frees it. */
char *probe_explain(const struct perf_event_attr *attributes, int failure);

/* The value of kernel.perf_event_paranoid. */
int probe_paranoia(void);

/*
 * How many counters from `first` on the processor holds at once: at least 1. With `multiplexed`
 * they may take turns, which breakpoints cannot.
 */
size_t probe_group_size(const counter_list *counters, size_t first, bool multiplexed);
