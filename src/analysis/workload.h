/* What a location worked on in an interval: its time by activity, less what it waited. */
#pragma once

#include "analysis/intervals.h"

struct workload {
	struct interval interval;
	mark begin;
	int64_t *ticks; /* by activity; never negative */
	bool *listed;
	VECTOR(activity_id) activities; /* those that occur, in the order that they first do */
	VECTOR(struct timeline_sample) samples;
	uint64_t waited;
};

void workload_init(struct workload *workload, const struct study *study);
void workload_release(struct workload *workload);

/* Replaces the workload by that of the interval, unless it is that already. */
void workload_measure(struct workload *workload, struct shortcut_store *shortcuts,
		      const struct interval *interval);
