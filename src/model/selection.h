/* The part of a result that a question is about. */
#pragma once

#include "model/result.h"

/* All zero selects everything. */
struct selection {
	bool *locations; /* by location */
	bool *nodes;	 /* by node of the full tree */
};

static inline bool selection_has_location(const struct selection *selection, location_id location)
{
	return !selection->locations || selection->locations[location];
}

static inline bool selection_has_node(const struct selection *selection, node_id node)
{
	return !selection->nodes || selection->nodes[node];
}

static inline bool selection_has(const struct selection *selection, location_id location,
				 node_id node)
{
	return selection_has_location(selection, location) && selection_has_node(selection, node);
}

static inline void selection_release(struct selection *selection)
{
	free(take(&selection->locations));
	free(take(&selection->nodes));
}
