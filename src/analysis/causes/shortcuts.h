/*
 * Shortcuts through one location's points. A rank with many partners has long intervals that
 * overlap, and walking each would take time with the square of their number.
 */
#pragma once

#include "analysis/causes/history.h"

struct chain;

struct shortcuts {
	struct history *history;
	KEYED(activity_id) activities; /* all that occur in it */
	uint64_t stride;	       /* points between two checkpoints */
	struct spool links;	       /* by point */
	struct spool sums;    /* uint64_t: a row of enum checkpoint_column for each checkpoint */
	struct spool samples; /* struct timeline_sample: all of the timeline's */
	KEYED(struct chain) chains; /* by partner, and whether this location is the cause */
};

/* Sums over all that lies before the checkpoint's point. */
enum checkpoint_column {
	CHECKPOINT_WAITED,
	CHECKPOINT_SAMPLES,
	CHECKPOINT_WORK, /* and one more for each further activity: ticks less waits */
};

/* They are made when they are first asked for. */
struct shortcuts *shortcuts_of(struct history *history);
void shortcuts_rest(struct shortcuts *shortcuts);
void shortcuts_free(struct shortcuts *shortcuts);

/* Shortcuts pay only over several times this many points. */
static inline uint64_t shortcut_stride(const struct history *history)
{
	return MAX(history->track->usage_count, 16);
}

static inline uint64_t checkpoint_sum(struct shortcuts *shortcuts, uint64_t checkpoint,
				      size_t column)
{
	size_t width = CHECKPOINT_WORK + shortcuts->activities.count;

	return *(const uint64_t *)spool_read(&shortcuts->sums, checkpoint * width + column);
}

/*
 * These drop points from the end of the first `count`, and return how many remain: all that
 * involve only a stranger to `partner`, or all that involve only one location. The waits of one
 * location are best asked about from late to early.
 */
uint64_t shortcuts_skip_strangers(struct shortcuts *shortcuts, uint64_t count, location_id partner,
				  bool is_cause);
uint64_t shortcuts_skip_pairs(struct shortcuts *shortcuts, uint64_t count);
