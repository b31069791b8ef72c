/* The lengths of single waits, in buckets that are about 9 % wide. */
#pragma once

#include "analysis/study.h"

struct histogram;

/* Makes the histogram if it is NULL; free() releases it. `ticks` is not 0. */
void histogram_add(struct histogram **histogram, uint64_t ticks);

struct wait_statistics histogram_statistics(const struct histogram *histogram,
					    const struct study *study, metric_id metric);
