/*
 * A sleep after a failed poll gets a slice of its own in the timeline, so that it can
 * become time of the polling call if that goes on to succeed.
 */
#pragma once

#include "analysis/study.h"

/* Takes the sleep out of `samples`, for at most `room` ticks in all. Returns the ticks taken. */
uint64_t poll_sleeps_take(const struct study *study, struct track *track, sample_table *samples,
			  uint64_t room);

/* Makes the sleeps since the first of `call`'s failed polls a part of those polls. */
void poll_sleeps_join(const struct study *study, struct track *track, struct usage *call);
