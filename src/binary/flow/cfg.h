/* The control-flow graph of one function. */
#pragma once

#include "binary/flow/body.h"
#include "binary/flow/callees.h"
#include "binary/source/source.h"

struct block {
	uint32_t first, last; /* instructions */
	uint32_t first_successor, successor_count;
	uint32_t entered_from; /* the block before it on a short path from the entry, or itself */
};

/* All zero is empty, and building again reuses the memory. */
struct cfg {
	VECTOR(struct block) blocks; /* by address; padding that is never run is in none */
	VECTOR(uint32_t) successors;
	uint32_t entry;
	bool guessed; /* the targets of some indirect jump are a guess */
};

void cfg_build(struct cfg *cfg, const struct body *body, struct callees *callees,
	       const struct source *source);
void cfg_release(struct cfg *cfg);

static inline const uint32_t *block_successors(const struct cfg *cfg, const struct block *block)
{
	return cfg->successors.items + block->first_successor;
}
