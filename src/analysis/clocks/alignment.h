/*
 * Aligns clocks by the program's own traffic. No message arrives before it is sent, so the fastest
 * one in each direction bounds the offset between two clocks from one side.
 */
#pragma once

#include "analysis/study.h"

/*
 * Fills each location's next correction with one offset for each of `window_count` stretches of the
 * run. Returns by how many ticks an offset may be wrong.
 */
double align_clocks(struct study *study, uint32_t window_count);
