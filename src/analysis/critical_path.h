/* The chain of work that sets the run's length. It leaves a location wherever that waited. */
#pragma once

#include "analysis/ledger.h"

/* One location's part of the path. Its samples are those that fell on the path. */
struct path_part {
	usage_table usages;
	sample_table samples;
};

/* Returns a part for each location. */
struct path_part *find_critical_path(struct ledger *ledger);
void critical_path_release(struct path_part *parts, size_t location_count);
