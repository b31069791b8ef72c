/* The plain profile: time, samples, visits and messages, from what the digest summed. */
#pragma once

#include "analysis/spread.h"

/* Adds to the track's tallies. */
void profile_count(const struct study *study, struct track *track, const struct spread *spread);

/* Fills the result's traffic and message sizes. */
void profile_publish_messages(const struct study *study);
