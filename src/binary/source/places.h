/* Where in the source each loop of the control-flow graph stands. */
#pragma once

#include "binary/flow/machine.h"
#include "binary/source/source.h"

/*
 * Fills `places`, which is zero and has an item for each loop of the forest. A loop's inlining is
 * its parent's or lies within it. A line of 0 means that it is not known.
 */
void places_find(struct position *places, const struct machine_function *machine,
		 const struct source *source);

/* The second half of places_find(): mends the places of loops whose branch has no position. */
void places_mend(struct position *places, const struct machine_function *machine,
		 const struct source *source);
