/* The chain of work that sets the run's length. It leaves a location wherever that waited. */
#pragma once

#include "analysis/waits/ledger.h"

/* One location's part of the path. Its samples are those that fell on the path. */
struct path_part {
	usage_table usages;
	sample_table samples;
};

/* Twins of the spools that the path is read from, so that causes can be sought meanwhile. */
struct path_source {
	const struct ledger *ledger;
	struct spool log;
	struct spool *timelines; /* by location */
};

void path_source_init(struct path_source *source, const struct ledger *ledger);
void path_source_release(struct path_source *source);

/* Returns a part for each location. */
struct path_part *find_critical_path(struct path_source *source);
void critical_path_release(struct path_part *parts, size_t location_count);
