/* The ranks that ran at the same time. A script that starts MPI twice has two such jobs. */
#pragma once

#include "model/result.h"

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

static inline const struct job *job_of(const struct jobs *jobs, location_id location)
{
	return &jobs->list.items[jobs->index[location]];
}
