/* Follows one location's events and writes its track: the profile, the timeline and the steps. */
#pragma once

#include "analysis/steps.h"

struct tracker;

/* Starts at the track's `begin`. The threads of one rank share a writer. */
struct tracker *tracker_start(struct study *study, struct step_writer *writer, location_id id);
void tracker_take(struct tracker *tracker, const struct event *events, size_t count);

/* Runs on to the track's `end`, and frees the tracker. */
void tracker_finish(struct tracker *tracker);
