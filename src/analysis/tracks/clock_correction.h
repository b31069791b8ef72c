/* A correction of one location's clock: a shift that is linear between knots. */
#pragma once

#include "analysis/storage/spool.h"

struct knot {
	uint64_t ticks;
	double shift; /* never negative */
	double jump;  /* these two are for the logical clock alone */
	double most_shift;
};

enum {
	WARP_LIMIT = 4
};

static inline void warp_add(struct spool *knots, struct knot knot)
{
	*(struct knot *)spool_append(knots) = knot;
}

/* Applies a location's warps, one after the other, to times that do not fall. */
struct warper {
	struct spool *warps;
	size_t warp_count;
	uint64_t passed[WARP_LIMIT]; /* knots */
	uint64_t latest;
};

uint64_t warper_apply(struct warper *warper, uint64_t ticks);
