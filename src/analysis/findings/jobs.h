/* The ranks that ran at the same time. A script that starts MPI twice has two such jobs. */
#pragma once

#include "model/result.h"
#include "model/tally.h"

struct job {
	size_t ranks;
	double seconds; /* from its first rank's start to its last one's end; if alone, the run */
};

struct jobs {
	VECTOR(struct job) list;
	uint32_t *index; /* by location */
};

void jobs_find(struct jobs *jobs, const struct result *result);
void jobs_release(struct jobs *jobs);

/* The sum of each job's largest: what a tally by location takes of the run. */
double jobs_longest(const struct jobs *jobs, const struct tally *by_location);

static inline const struct job *job_of(const struct jobs *jobs, location_id location)
{
	return &jobs->list.items[jobs->index[location]];
}
