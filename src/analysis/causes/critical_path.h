/* The chain of work that sets the run's length. It leaves a location wherever that waited. */
#pragma once

#include "analysis/waits/ledger.h"

/* One location's part of the path. Its samples are those that fell on the path. */
struct path_part {
	usage_table usages;
	sample_table samples;
};

struct path_walk;

/* Starts at the end of the run. */
struct path_walk *critical_path_start(const struct ledger *ledger);

/* Goes back through some more of the log, whose waits are given in reverse order. */
void critical_path_follow(struct path_walk *walk, const struct logged_wait *waits, size_t count);

/* Goes on to the start of the run, and frees `walk`. Returns a part for each location. */
struct path_part *critical_path_finish(struct path_walk *walk);
void critical_path_release(struct path_part *parts, size_t location_count);
