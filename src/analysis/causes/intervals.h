/* When two locations last synchronised with each other. */
#pragma once

#include "analysis/causes/shortcuts.h"

/* One location's time since it last synchronised with another. */
struct interval {
	location_id location;
	mark end;
	uint64_t inner_end;   /* the number of points before `end` */
	uint64_t inner_begin; /* the point before this one is the start; if 0, the location's is */
};

/* Sets `inner_begin` and `inner_end` in both: the waiter's, and then the cause's. */
void intervals_find_starts(struct groups *groups, struct histories *histories,
			   struct interval pair[2]);
