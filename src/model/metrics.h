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
	UNIT_KIND_COUNT
};

enum builtin_metric {
#define METRIC(symbol, ...) METRIC_##symbol,
#include "model/metrics.def"
#undef METRIC
	BUILTIN_METRIC_COUNT,
	METRIC_NONE = UINT16_MAX
};
