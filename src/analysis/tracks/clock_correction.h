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
	CORRECTION_LIMIT = 4
};

static inline void correction_add(struct spool *knots, struct knot knot)
{
	*(struct knot *)spool_append(knots) = knot;
}

/* Applies a location's corrections, one after the other, to times that do not fall. */
struct corrector {
	struct spool *corrections;
	size_t correction_count;
	uint64_t passed[CORRECTION_LIMIT]; /* knots */
	uint64_t latest;
};

uint64_t corrector_apply(struct corrector *corrector, uint64_t ticks);
