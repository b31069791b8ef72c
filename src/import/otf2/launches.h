/*
 * Finds the call path that launched a device's work, which a trace does not say. A rank's threads
 * are read first and log their launches. Then each queue follows the log.
 */
#pragma once

#include "import/otf2/places.h"

#define UNKNOWN_QUEUE OTF2_UNDEFINED_UINT64

/* What is launched: one of these, or a region that the device enters under the same name. */
#define SOME_KERNEL (UINT64_C(1) << 32)
#define SOME_COPY (SOME_KERNEL + 1)

struct launch {
	uint64_t ticks;
	uint64_t waited; /* when its thread last came back from waiting for a device */
	place_id place;
	bool is_graph; /* it may stand for any amount of work */
};

struct launches {
	VECTOR(struct launch_list *) lists;
	struct map by_subject; /* (subject, queue) -> list */
	bool has_one_queue;
};

/* A launch that has just been logged for `caller`, the call around this one, is replaced. */
void launches_log(struct launches *launches, uint64_t subject, OTF2_LocationRef queue,
		  struct launch launch, place_id caller);

struct work_start {
	OTF2_LocationRef queue;
	uint64_t ticks;
	bool was_idle; /* the queue */
};

/*
 * Returns the launching call, or the deepest path that all possible ones share, or ROOT_PLACE.
 * Queues must ask one after another, and each in the order of its work.
 */
place_id launches_find(struct launches *launches, const struct places *places, uint64_t subject,
		       struct work_start start);

void launches_release(struct launches *launches);
