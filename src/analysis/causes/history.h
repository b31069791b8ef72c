/* One thread's access to what any location did. Each has its own, as reading moves pages. */
#pragma once

#include "analysis/waits/sync_points.h"

struct shortcuts;

struct history {
	const struct track *track;
	struct spool timeline, points, timed_samples; /* views of the track's */
	uint64_t point_guess, sample_guess;	      /* where they were last looked at */
	struct shortcuts *shortcuts;		      /* or NULL */
	bool is_awake;				      /* it may have pages in memory */
};

/* Set the study and zero the rest. */
struct histories {
	struct study *study;
	struct history **by_location;
	VECTOR(struct history *) awake;
};

struct history *history_wake(struct histories *histories, location_id location);

static inline struct history *history_of(struct histories *histories, location_id location)
{
	struct history *history = histories->by_location ? histories->by_location[location] : NULL;

	return likely(history && history->is_awake) ? history : history_wake(histories, location);
}

/* Gives back all pages if many locations have some. */
void histories_trim(struct histories *histories);
void histories_release(struct histories *histories);

/* How many points lie before `place`. */
static inline uint64_t history_points_before(struct history *history, mark place)
{
	return history->point_guess = points_before(&history->points, place, history->point_guess);
}
