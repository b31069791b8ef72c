/* The points at which one location synchronised with others, in its own order. */
#pragma once

#include "analysis/replay/groups.h"

enum involvement {
	INVOLVES_PARTNER_ALONE,
	INVOLVES_PARTNER, /* and any whose point of the same synchronisation names this location */
	INVOLVES_GROUP,
};

struct point {
	mark mark;
	uint64_t wait;
	int64_t before_tail; /* the call's time that is not the start of the next interval */
	node_id node;
	uint32_t partner; /* a location or a group */
	uint32_t sync;
	uint32_t involvement;
};

/* Points come almost in order. One that is there already is replaced if this has a wait. */
void points_add(struct spool *points, struct point point);

static inline const struct point *point_at(struct spool *points, uint64_t index)
{
	return spool_read(points, index);
}

/* How many points lie before `place`. The search starts at `guess`. */
uint64_t points_before(struct spool *points, mark place, uint64_t guess);
