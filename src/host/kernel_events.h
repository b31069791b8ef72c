/* The events that the kernel describes itself, in the forms that perf takes. */
#pragma once

#include "base/text_list.h"
#include "host/counter.h"

#define PMU_DIRECTORY "/sys/bus/event_source/devices"

/*
 * Adds the terms of a generic event, rNNN, PMU/TERMS/, mem:ADDRESS or a tracepoint. Adds none, and
 * does not fail, if the name has none of these forms.
 */
struct error *kernel_event_resolve(struct counter *counter, const char *name, double factor);

/* PMU/EVENT/ for each event that some PMU lists. */
text_list kernel_event_names(void);

/* Whether the kernel drives any counters of the cores. */
bool kernel_has_core_counters(void);
bool kernel_lists_tracepoints(void);
