/* One layer of one location's timeline. It stays within a budget by getting coarser. */
#pragma once

#include "analysis/tracks/stretch.h"
#include "base/vector.h"

struct study;

struct strip {
	uint64_t quiet_until; /* code that ends earlier changes only where the open stretch ends */
	struct merger merger;
	VECTOR(struct stretch) kept;
	size_t budget;
	uint64_t first_grain; /* once the budget is spent */
	location_id location;
	const struct stretch_observer *observer; /* or NULL */
};

/* Starts the strips of all tracks, which must be clear. */
void strips_start(struct study *study);

/* Stretches come in order. One that begins before the previous one ended is cut. */
void strip_add(struct strip *strip, struct stretch stretch);

/* Code has no gaps: each stretch begins where the previous one ended. */
static ALWAYS_INLINE void strip_add_code(struct strip *strip, node_id node, metric_id metric,
					 uint64_t begin, uint64_t end)
{
	if (end >= strip->quiet_until || end - begin > strip->merger.longest)
		strip_add(strip, (struct stretch){ false, metric, node, 0, 1, begin, end });
}

/* Most messages are merged into one that came just before, and so change nothing. */
static ALWAYS_INLINE bool strip_absorbs_message(const struct strip *strip, uint64_t end)
{
	const struct merger *merger = &strip->merger;

	return merger->open.merged && end - merger->open.end < merger->grain && !strip->observer;
}

/* Fills the result's spans. */
void strips_publish(struct study *study);
