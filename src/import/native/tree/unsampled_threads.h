/*
 * A thread far shorter than the sampling period may get no sample. Its CPU time goes where the
 * samples of the other threads with its start routine fell.
 */
#pragma once

#include "import/native/experiment.h"

struct sampled_place {
	node_id node;
	uint64_t samples_so_far; /* here and in the places before */
};

struct routine {
	VECTOR(struct sampled_place) places;
	uint64_t draws;
};

/* All zero is empty. */
struct routines {
	VECTOR(struct routine) all;
	struct map indices; /* (the routine's node, 0) -> index, plus 1 */
};

/* Takes note of the samples of a thread that has both its paths and its targets. */
void routines_add(struct routines *routines, const struct thread *thread);

/* Successive answers follow the routine's samples in proportion. With none it is `node` itself. */
node_id routines_draw(struct routines *routines, node_id node);
void routines_release(struct routines *routines);
