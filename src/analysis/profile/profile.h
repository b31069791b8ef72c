/* The plain profile: time, samples, visits and messages, from what the digest summed. */
#pragma once

#include "analysis/profile/segment_shares.h"

/* Adds to the track's amounts. */
void profile_count(const struct study *study, struct track *track,
		   const struct segment_shares *spread);

/* Moves the tracks' amounts, with the metrics that follow from them, into the result. */
void profile_publish(struct study *study);
