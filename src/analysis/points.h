/* The points at which one location synchronised with others, in its own order. */
#pragma once

#include "analysis/groups.h"

/* Whom a point involves, besides those who have a point of the same synchronisation. */
enum involvement {
	INVOLVES_LOCATION,
	INVOLVES_GROUP,
};

struct point {
	mark mark;
	uint64_t wait;
	int64_t before_tail; /* the call's time that is not the start of the next interval */
	node_id node;
	uint32_t partner; /* a location, perhaps NO_LOCATION, or a group */
	uint32_t sync;
	uint32_t involvement;
};

/* Points come almost in order. One that is there already, from another waiter, is kept once. */
void points_add(struct spool *points, struct point point);

static inline const struct point *point_at(struct spool *points, uint64_t index)
{
	return spool_read(points, index);
}

/* How many points lie before `place`. The search starts at `guess`. */
uint64_t points_before(struct spool *points, mark place, uint64_t guess);

/* One location's time since it last synchronised with another. */
struct interval {
	location_id location;
	mark end;
	uint64_t inner_end;   /* the number of points before `end` */
	uint64_t inner_begin; /* the point before this one is the start; if 0, the location's is */
};

/* Sets `inner_begin` in both. */
void intervals_find_starts(struct groups *groups, struct interval pair[2]);
