/* What passes between the processes that share a digest. Without a crew these do nothing. */
#pragma once

#include "analysis/study.h"

/* After a digest: gives the leader the tracks of all ranks. The others keep none. */
void ship_tracks(struct study *study);

/* The leader tells whether the events are to be digested again, and with which corrections. */
bool ship_next_order(struct study *study, bool again);
