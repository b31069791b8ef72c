/* A result's call paths, seen as the regions that were counted. */
#pragma once

#include "report/score/score.h"

struct score_regions {
	/* By node: the region at or above it, and its row. ROOT_NODE stands for no region. */
	node_id *region;
	uint32_t *row;
};

/* Gives the score its rows, without their sums. */
void score_regions_find(struct score_regions *regions, struct score *score,
			const struct result *result, struct filter filter);
void score_regions_release(struct score_regions *regions);
