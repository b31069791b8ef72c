/*
 * What passes between the processes of a crew. Each owns a block of ranks, digests them and keeps
 * their tracks, and hands on only what a later pass needs. All members make the same calls.
 * Without a crew they do nothing.
 */
#pragma once

#include "analysis/waits/ledger.h"

/* To the leader, after a digest: what the replay needs. */
void ship_steps(struct study *study);

/* From the leader: the next clock correction. */
void ship_corrections(struct study *study);

/* To all, for the backward pass: the owners' timelines, and the leader's log and points. */
void ship_histories(struct ledger *ledger);

/* The leader calls `use` for each location in turn, as the rest of its track arrives. */
void gather_profiles(struct study *study, void (*use)(void *context, location_id location),
		     void *context);
