/* Memory, time, faults, switches and I/O of all processes together, and their course over time. */
#pragma once

#include <sys/resource.h>

#include "base/map.h"
#include "format/file_writer.h"
#include "format/resources.h"

struct usage {
	struct stream_writer *stream;
	uint64_t start_ns, due_ns;
	uint64_t recorded[RESOURCE_COUNT];
	uint64_t earlier_io[RESOURCE_COUNT]; /* of our children before the program */
	struct map switches;		     /* (tid, resource) -> its latest count */
	uint64_t switch_sums[RESOURCE_COUNT];
};

void usage_start(struct usage *usage, struct stream_writer *stream);

/*
 * Records a point if one is due, and drops the processes that have gone. Returns the nanoseconds
 * until the next.
 */
uint64_t usage_follow(struct usage *usage, struct map *processes);

/* Records the totals. */
void usage_end(struct usage *usage, const struct rusage *totals);
void usage_release(struct usage *usage);
