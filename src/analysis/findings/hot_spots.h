/* The functions where most of a quantity is, whoever calls them. */
#pragma once

#include "analysis/findings/code_roles.h"
#include "model/quantity.h"

/*
 * Code that was inlined into a loop counts as that loop. What the C library, other runtimes and the
 * kernel do for a call counts as that call.
 */
struct hot_spot {
	frame_id function;
	frame_id place;	 /* its hottest loop or line, or 0 */
	frame_id caller; /* its main caller, if it is a runtime's or has no name; or 0 */
	double value, in_kernel;
};

typedef VECTOR(struct hot_spot) hot_spot_list;

/* The largest `limit`, largest first. `functions` is an outline of any detail. */
hot_spot_list hot_spots_find(const struct result *result, const struct outline *functions,
			     const struct code_roles *roles, const double *by_node, size_t limit);
