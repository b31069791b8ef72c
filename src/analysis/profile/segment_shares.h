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
struct segment_shares {
	KEYED(share_list) segments;
	const struct segment_shares *fallback;
};

/*
 * Spreads the segments among `usages` by the samples. One without any sample takes its shares from
 * `fallback`, if that is not NULL. It may add nodes to the tree.
 */
void segment_shares_build(struct segment_shares *spread, struct study *study,
			  const usage_table *usages, const sample_table *samples,
			  const struct track *track, const struct segment_shares *fallback);
void segment_shares_release(struct segment_shares *spread);

/* Adds `ticks` of an activity to the track's amounts, by the spread if it is a segment. */
void segment_shares_count(const struct segment_shares *spread, struct track *track,
			  metric_id metric, activity_id activity, double ticks);

/* The innermost code that was running at both ends. */
node_id segment_scope(const struct tree *tree, struct segment segment);

/*
 * Scales shares to add up to `on_cpu`, and gives the rest to a marker for time off the CPU. Where
 * there are none, the code around both ends of the segment takes their place.
 */
void shares_complete(share_list *shares, struct tree *tree, struct segment segment, double on_cpu);
