/* One layer of one location's timeline. It stays within a budget by getting coarser. */
#pragma once

#include "analysis/tracks/stretch.h"
#include "base/vector.h"

struct study;

struct overview {
	uint64_t quiet_until; /* code that ends earlier changes only where the open stretch ends */
	struct merger merger;
	VECTOR(struct stretch) kept;
	size_t budget;
	uint64_t first_grain; /* once the budget is spent */
	location_id location;
	const struct stretch_observer *observer; /* or NULL */
};

/* Starts the overviews of all tracks, which must be clear. */
void overviews_start(struct study *study);

/* Stretches come in order. One that begins before the previous one ended is cut. */
void overview_add(struct overview *overview, struct stretch stretch);

/* Code has no gaps: each stretch begins where the previous one ended. */
static ALWAYS_INLINE void overview_add_code(struct overview *overview, node_id node,
					    metric_id metric, uint64_t begin, uint64_t end)
{
	if (end >= overview->quiet_until || end - begin > overview->merger.longest)
		overview_add(overview, (struct stretch){ false, metric, node, 0, 1, begin, end });
}

/* Most messages are merged into one that came just before, and so change nothing. */
static ALWAYS_INLINE bool overview_absorbs_message(const struct overview *overview, uint64_t end)
{
	const struct merger *merger = &overview->merger;

	return merger->open.merged && end - merger->open.end < merger->grain && !overview->observer;
}

/* Fills the result's spans. */
void overviews_publish(struct study *study);
