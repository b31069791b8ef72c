/* The loops of a control-flow graph, and how they nest. */
#pragma once

#include "binary/flow/cfg.h"

enum {
	NO_LOOP = 0,
	LOOP_DEPTH_LIMIT = 64 /* deeper loops count as part of the one around them */
};

struct loop {
	uint32_t header; /* the block by which a depth-first search first enters it */
	uint32_t parent; /* has a lower number */
	uint32_t depth;
};

/* All zero is empty, and finding again reuses the memory. */
struct forest {
	VECTOR(struct loop) loops;  /* item NO_LOOP stands for the function */
	VECTOR(uint32_t) innermost; /* for each block */
};

/* The result depends on the graph alone, also where loops are irreducible. */
void forest_find(struct forest *forest, const struct cfg *cfg);
void forest_clear(struct forest *forest);
void forest_release(struct forest *forest);

bool loop_holds(const struct forest *forest, uint32_t loop, uint32_t block);
