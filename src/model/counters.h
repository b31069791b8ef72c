/* Counters in a result: metrics that may have been counted for only a part of the time. */
#pragma once

#include "model/quantity.h"

/* Finds or adds the metric of that name. `meaning` may be NULL. */
metric_id result_counter(struct result *result, const char *name, const char *meaning);

/* Adds a derived metric, in place of any with that id. */
void result_define(struct result *result, const char *id, const char *text, const char *meaning);

/* Whether it has counts for whole threads and no call paths, as from `tarry stat`. */
bool result_only_counts(const struct result *result);

struct counter_coverage {
	metric_id metric;
	double share;	  /* of the selected threads' time in which it counted */
	size_t uncounted; /* threads in which it never did */
	bool counted;	  /* in any; if not, its sum is no 0 but unknown */
	double readings;
};

typedef VECTOR(struct counter_coverage) coverage_list;

/* One for each counter that was asked for, in the order of their ids. */
coverage_list counters_covered(const struct result *result, const struct selection *selection);

/* Whether it was asked for and counted in no thread. */
bool counter_is_unknown(const struct result *result, metric_id metric);

/* Leaves one row of coverage for each counter and location. */
void coverage_combine(struct result *result);

/* As quantity_by_location(), with NAN for a thread in which it was not counted. */
double *counted_by_location(const struct result *result, struct quantity quantity,
			    const struct selection *selection);

/* Adds the warnings about scaled and missing counts. */
void result_warn_of_coverage(struct result *result);
