/*
 * The controlled logical clock. Whatever completes too soon after its source is pushed forward, and
 * the jump is smoothed out over the time before it, as far as that lets no send pass its receive.
 */
#pragma once

#include "analysis/study.h"

/* Fills each location's next correction. A message takes at least `latency_ticks`. */
void run_logical_clock(struct study *study, double latency_ticks);
