/*
 * Which code a cause's extra time between calls was spent in. One interval rarely holds a sample,
 * so like intervals are pooled, and the samples of the causes are set against those of the waiters.
 */
#pragma once

#include "analysis/causes/excess.h"

struct contrast;

/* All zero, but for the study, is empty. */
struct contrasts {
	struct study *study;
	KEYED(struct contrast) pools;
};

/* Pools the excess of one wait's cause, whose terms of samples are given. Returns the pool. */
uint32_t contrasts_add(struct contrasts *contrasts, location_id cause,
		       const struct segment_excess *excess, const struct term *samples);

/* Works out each pool's shares, after all are added. It may add nodes to the tree. */
void contrasts_explain(struct contrasts *contrasts);
const share_list *contrast_shares(const struct contrasts *contrasts, uint32_t pool);

void contrasts_release(struct contrasts *contrasts);
