/* The hub and its blocks (format/hub.h), as the collector owns them. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "filter/filter.h"
#include "format/hub.h"

/* A block, with what the collector knows of it where the program cannot reach. */
struct block {
	struct block_slot *slot;
	const uint8_t *bytes;
	struct {
		uint32_t written;
		bool scheduling_is_known;
		uint64_t queued_us, asleep_since; /* as last recorded */
		uint64_t seen_blocking_since;
		uint64_t sums_hash;
	} progress;
};

struct pool {
	struct hub *hub;
	int hub_id;
	unsigned segment_count;
	VECTOR(struct block) blocks;
};

struct error *pool_create(struct pool *pool);
void pool_release(struct pool *pool);

/* Lets the program read a filter's rules. */
struct error *pool_share_filter(struct pool *pool, struct filter filter);

void pool_free_block(struct block *block);

/* Adds blocks if few are free, which moves `blocks`, and wakes the writers that wait for one. */
void pool_replenish(struct pool *pool);
