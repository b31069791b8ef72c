/* How well a run uses its ranks, by the definitions of the POP centre of excellence. */
#pragma once

#include "model/selection.h"

/* parallel = load balance x communication; communication = serialisation x transfer. */
struct efficiency {
	size_t ranks; /* if 0, the rest is unset */
	double runtime, mean_useful, most_useful;
	double parallel, load_balance, communication;
	double serialisation, transfer; /* NAN if the run on an ideal network is unknown */
};

/*
 * Useful time is that of a rank's first selected thread outside MPI. If only some call paths are
 * selected, the runtime is the longest that a rank spends in them. Jobs that follow each
 * other are averaged, each weighted by its ranks.
 */
struct efficiency efficiency_of(const struct result *result, const struct selection *selection);
