/*
 * One rank's call paths while its events are read. They join the result's tree afterwards, rank by
 * rank, so the tree is the same however many threads did the reading.
 */
#pragma once

#include "import/otf2/definitions.h"
#include "import/otf2/tape.h"

typedef uint32_t place_id;

enum {
	ROOT_PLACE = 0
};

/* What a place's `reference` names. */
enum place_kind {
	PLACE_REGION,
	PLACE_TASK_STUB, /* a region too */
	PLACE_COPY_IN,	 /* these two: an enum device_model */
	PLACE_COPY_OUT,
	PLACE_POSITION,
	PLACE_PROGRAM, /* a string */
	PLACE_MARKER,  /* an enum place_marker */
};

enum place_marker {
	MARKER_THREADS,
	MARKER_TASKS,
	MARKER_NO_REGION
};

struct place {
	place_id parent;
	uint32_t kind, reference;
};

struct places {
	const struct definitions *definitions;
	place_id program; /* the root region, or ROOT_PLACE */
	VECTOR(struct place) all;
	struct map children; /* (kind and parent, reference) -> place */
	struct map contexts; /* (base, calling context) -> place */
};

void places_init(struct places *places, const struct definitions *definitions);
/* Frees what only the adding of places needs. */
void places_close(struct places *places);
void places_release(struct places *places);

place_id places_add(struct places *places, place_id parent, enum place_kind kind,
		    uint32_t reference);

/* Finds or adds. A task's region hangs under TASKS, whatever `parent` is. */
static ALWAYS_INLINE place_id places_child(struct places *places, place_id parent,
					   enum place_kind kind, uint32_t reference)
{
	const uint64_t *known = map_find(&places->children, map_pair(kind, parent), reference);
	return likely(known) ? *known : places_add(places, parent, kind, reference);
}

/* The region of a calling context, with all its callers below `base`. */
place_id places_context(struct places *places, place_id base, OTF2_CallingContextRef context);

/* The same, and below it the context's line if it has one. */
place_id places_context_line(struct places *places, place_id base, OTF2_CallingContextRef context);

enum paradigm region_paradigm(const struct definitions *all,
			      const struct region_definition *region);
enum device_model region_device_model(const struct definitions *all,
				      const struct region_definition *region);

/* Whether it is the barrier in which a target construct awaits its device. Either may be NULL. */
bool region_awaits_target(const struct definitions *all, const struct region_definition *region,
			  const struct region_definition *parent);

/* What a thread does in a construct of OpenMP; CALL_OTHER for any other region. */
enum call_role region_call_role(const struct region_definition *region);

/*
 * Adds the places to `tree` and returns what each became, for the caller to free. `frames` starts
 * empty and is a cache for all ranks.
 */
struct tape_place *places_publish(const struct places *places, struct tree *tree,
				  struct map *frames);
