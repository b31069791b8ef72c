/*
 * From the end of its work in one team to the start of that in the next, a worker sleeps once. But
 * that time belongs to a barrier, to idleness and to a fork, whose ends only its master knows.
 */
#pragma once

#include "analysis/study.h"

/* Moves time off the CPU from those that have more of it than time to those that lack it. */
void worker_sleep_share_out(const struct study *study, struct track *track);
