/* Sharing a segment's exact time out over the code that its samples found. */
#pragma once

#include "analysis/study.h"

struct share {
	node_id node;
	double fraction;
};

/* Where one segment's time goes. The fractions add up to 1. */
typedef VECTOR(struct share) share_list;

/* The shares of some segments of one location. */
struct spread {
	KEYED(share_list) segments;
};

/* Spreads all of a track's segments by all of its samples. It may add nodes to the tree. */
void spread_track(struct spread *spread, struct study *study, const struct track *track);
void spread_release(struct spread *spread);

/* Adds `ticks` of an activity to the track's tallies, by the spread if it is a segment. */
void spread_count(const struct spread *spread, struct track *track, metric_id metric,
		  activity_id activity, double ticks);

/* The node for the time in which a thread slept or had no core, in a segment. */
node_id off_cpu_node(struct study *study, activity_id segment);

/* The node for a segment's time if no sample tells better. */
node_id unsampled_node(struct study *study, activity_id segment);
