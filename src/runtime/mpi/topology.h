/* Process topologies. */
#pragma once

#include "runtime/mpi/objects.h"

/* Writes RECORD_GRID if the communicator is Cartesian. */
void topology_record_grid(struct call *call, const struct communicator *communicator);

/* Writes RECORD_NEIGHBOURS the first time. NULL if there is no topology. */
const struct neighbours *topology_neighbours(struct call *call, struct communicator *communicator);

/* Repeats the neighbours that were found for a group that is derived from the communicator. */
void topology_record_neighbours(struct call *call, const struct neighbours *neighbours,
				uint32_t group);
