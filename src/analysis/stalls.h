/*
 * Hosts and devices that wait for each other. The trace names the cause of each such wait, so they
 * need no replay.
 */
#pragma once

#include "analysis/spread.h"

/*
 * Takes an EVENT_DEVICE_WAIT or EVENT_DEVICE_IDLE. It writes to the track of the cause, which is of
 * the same rank.
 */
void stalls_take(struct study *study, struct track *track, const struct event *event);

/* Blames the idleness that waited for a finished track on what it did meanwhile. */
void stalls_publish(struct study *study, location_id location, const struct spread *spread);

/* Moves the critical path's time in waits for devices to the work that they were for. */
void stalls_divert_critical_path(struct study *study);
