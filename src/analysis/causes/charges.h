/* The costs that the backward pass has summed, and their way into the result. */
#pragma once

#include "analysis/causes/contrast.h"

/* The cost of one origin's waits at one cause. */
struct charge {
	location_id location;
	uint32_t origin;
	activity_id activity; /* ROOT_NODE: unexplained. From `first_segment` on: a contrast. */
	double direct, long_term;
	double idleness; /* as in struct wait_kind_row */
};

typedef KEYED(struct charge) charge_table;

/* Explains the contrasts, adds delay costs to the tracks, and fills the result's blames. */
void charges_publish(const charge_table *charges, struct ledger *ledger,
		     struct contrasts *contrasts);
