/*
 * Shortcuts through one location's points. A rank with many partners has long intervals that
 * overlap, and walking each would take time with the square of their number.
 */
#pragma once

#include "analysis/waits/sync_points.h"

struct chain;

struct shortcuts {
	struct track *track;
	uint64_t stride;      /* points between two checkpoints */
	struct spool links;   /* by point */
	struct spool sums;    /* uint64_t: a row of enum checkpoint_column for each checkpoint */
	struct spool samples; /* struct timeline_sample: all of the timeline's */
	KEYED(struct chain) chains; /* by partner */
};

/* Sums over all that lies before the checkpoint's point. */
enum checkpoint_column {
	CHECKPOINT_WAITED,
	CHECKPOINT_SAMPLES,
	CHECKPOINT_WORK, /* and one more for each further usage of the track: ticks less waits */
};

/* By location; each is made when it is first asked for. */
struct shortcut_store {
	struct study *study;
	struct shortcuts **by_location;
};

void shortcut_store_release(struct shortcut_store *store);
struct shortcuts *shortcuts_of(struct shortcut_store *store, location_id location);

/* Shortcuts pay only over several times this many points. */
static inline uint64_t shortcut_stride(const struct track *track)
{
	return MAX(track->usages.count, 16);
}

static inline uint64_t checkpoint_sum(struct shortcuts *shortcuts, uint64_t checkpoint,
				      size_t column)
{
	size_t width = CHECKPOINT_WORK + shortcuts->track->usages.count;

	return *(const uint64_t *)spool_read(&shortcuts->sums, checkpoint * width + column);
}

/*
 * These drop points from the end of the first `count`, and return how many remain: some or all that
 * involve only a stranger to `partner`, or all that involve only one location.
 */
uint64_t shortcuts_skip_strangers(struct shortcuts *shortcuts, uint64_t count, location_id partner);
uint64_t shortcuts_skip_pairs(struct shortcuts *shortcuts, uint64_t count);
