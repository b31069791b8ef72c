/* Follows one location's events and writes its track: the profile, the timeline and the steps. */
#pragma once

#include "analysis/tracks/steps.h"

/* What the trackers of one rank share. They must be given their events in order of time. */
struct siblings;
struct tracker;

struct siblings *siblings_start(struct study *study, uint32_t rank);

/* Runs each tracker on to its track's `end`, and frees them all. */
void siblings_finish(struct siblings *siblings);

/* Starts at the track's `begin`. */
struct tracker *tracker_start(struct siblings *siblings, location_id id);
void tracker_take(struct tracker *tracker, const struct event *events, size_t count);

enum {
	TURNS_PER_TICK = 4
};

/* Of events at one time, those that may depend on others have later turns. */
unsigned tracker_turn(const struct tracker *tracker, const struct event *next);

/* There are no more events, and the track's `end` is final. */
void tracker_stop(struct tracker *tracker);
