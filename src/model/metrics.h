/* The metrics that tarry itself produces. A result may hold further ones. */
#pragma once

#include "base/macros.h"

/* Stored in results, so new values go last. */
enum metric_unit {
	UNIT_SECONDS,
	UNIT_WAIT, /* seconds of `time` spent waiting; those that no other includes never overlap */
	UNIT_DELAY, /* seconds of waiting, charged to its cause */
	UNIT_COUNT,
	UNIT_BYTES,
	UNIT_LEAST, /* of imported profiles: the least or most of some values, like min_time */
	UNIT_MOST,
	UNIT_KIND_COUNT
};

/* If not, values may be shown only cell by cell. */
static inline bool unit_adds_up(enum metric_unit unit)
{
	return unit != UNIT_LEAST && unit != UNIT_MOST;
}

/* Two values as one. 0 stands for none. */
static inline double unit_combine(enum metric_unit unit, double a, double b)
{
	if (unit_adds_up(unit) || a == 0 || b == 0)
		return a + b;
	return unit == UNIT_LEAST ? MIN(a, b) : MAX(a, b);
}

static inline bool unit_is_time(enum metric_unit unit)
{
	return unit == UNIT_SECONDS || unit == UNIT_WAIT || unit == UNIT_DELAY;
}

enum builtin_metric {
#define METRIC(symbol, ...) METRIC_##symbol,
#include "model/metrics.def"
#undef METRIC
	BUILTIN_METRIC_COUNT,
	METRIC_NONE = UINT16_MAX
};
