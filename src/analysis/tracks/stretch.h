/* What a timeline is drawn from: stretches of one location's time, single or merged. */
#pragma once

#include "model/result.h"

/* A struct span in ticks. It is laid out so that a spool compresses it well. */
struct stretch {
	bool merged;
	uint16_t metric;
	node_id node;
	location_id partner;
	float share;
	uint64_t begin, end;
};

/* Told of every single stretch, in order within a location's layer. */
struct stretch_observer {
	void *self;
	/* Before the first stretch, and again if corrected clocks replace all that were seen. */
	void (*start)(void *self, size_t location_count);
	/* Several threads may call it at once, but not for the same layer of one location. */
	void (*see)(void *self, location_id location, enum layer layer,
		    const struct stretch *stretch);
	void (*finish)(void *self, uint64_t start_ticks, uint64_t ticks_per_second);
};

/*
 * Merges stretches that are shorter than `grain`, so that at most two are left for each grain.
 * Merged code is named after what ran at one random moment, which keeps its proportions. Merged
 * waits are named after the longest. Of messages, the first stays. Set the first two fields.
 */
struct merger {
	enum layer layer;
	uint64_t grain;

	bool is_open;
	struct stretch open;
	double filled;	  /* ticks of it */
	uint64_t moment;  /* whose stretch will name it, or UINT64_MAX */
	uint64_t longest; /* until then, a longer one does */
};

/* These return true if they completed a stretch. */
bool merger_add(struct merger *merger, struct stretch next, struct stretch *done);
bool merger_flush(struct merger *merger, struct stretch *done);

struct span stretch_to_span(const struct stretch *stretch, location_id location, enum layer layer,
			    uint64_t start_ticks, uint64_t ticks_per_second);
