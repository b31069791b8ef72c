/* What a location worked on in an interval: its time by activity, less what it waited. */
#pragma once

#include "analysis/causes/intervals.h"

struct workload {
	struct interval interval;
	bool is_span;
	mark begin;
	int64_t *ticks; /* by activity; never negative */
	bool *listed;
	VECTOR(activity_id) activities; /* those that occur, in the order that they first do */
	VECTOR(struct timeline_sample) samples;
	uint64_t waited;
	/* Of a span: how much of the wait just after `begin` lies before it, and that whole wait.
	 */
	uint64_t cut, cut_wait;
};

void workload_init(struct workload *workload, const struct study *study);
void workload_release(struct workload *workload);

/* Replaces the workload by that of the interval, unless it is that already. */
void workload_measure(struct workload *workload, struct histories *histories,
		      const struct interval *interval);

/* The same for the `span` ticks up to a place whose time is `until`. */
void workload_measure_span(struct workload *workload, struct histories *histories,
			   location_id location, mark end, uint64_t until, uint64_t span);
