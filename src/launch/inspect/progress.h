/* Whether the processes of one collector get anywhere. Looking stops none of them. */
#pragma once

#include <sys/types.h>

#include "base/map.h"
#include "launch/collector/pool.h"

/* All zero before the first look. Times are on CLOCK_MONOTONIC. */
struct progress {
	uint64_t still_since_ns; /* no MPI call began or ended or, without MPI, no CPU was used */
	uint64_t stuck_since_ns; /* the latest start of that or of another long wait; or 0 */
	uint64_t call_ticks, cpu_ns;
	struct map
		waits; /* of a process for its next MPI call or a thread for a mutex: since when */
};

/* Long is more than `limit_ns`. */
void progress_look(struct progress *progress, const struct pool *pool, pid_t program,
		   uint64_t limit_ns);
