#include "runtime/mpi/topology.h"

#include <stdlib.h>

enum {
	GRID_DIMENSION_LIMIT = 32
};

static int topology_kind(mpi_word handle)
{
	int kind;

	return mpi.Topo_test(handle, &kind) ? -1 : kind;
}

void topology_record_grid(struct call *call, const struct communicator *communicator)
{
	int extents[GRID_DIMENSION_LIMIT], periodic[GRID_DIMENSION_LIMIT],
		own[GRID_DIMENSION_LIMIT];
	uint8_t blob[GRID_DIMENSION_LIMIT * 6], *at = blob;
	mpi_word handle = communicator->entry.key;
	int count;

	if (topology_kind(handle) != mpi.abi.cartesian || mpi.Cartdim_get(handle, &count) ||
	    !count || count > GRID_DIMENSION_LIMIT ||
	    mpi.Cart_get(handle, count, extents, periodic, own))
		return;
	for (int i = 0; i < count; i++)
		at = encode_uleb(encode_uleb(at, (uint32_t)extents[i]), periodic[i] != 0);
	record_with_blob(call->thread, RECORD_GRID, FIELDS(communicator->number, count), blob,
			 at - blob);
}

/* The ranks are followed by as many ints again, for weights that nobody reads. */
static struct neighbours *neighbours_new(struct call *call, int sources, int destinations)
{
	size_t ints = 2 * ((size_t)sources + destinations);
	struct neighbours *neighbours = calloc(1, sizeof *neighbours + ints * sizeof(int));

	if (neighbours)
		*neighbours = (struct neighbours){ sources, destinations };
	else
		call_lacks_memory(call);
	return neighbours;
}

static struct neighbours *neighbours_in_grid(struct call *call, mpi_word handle)
{
	int dimensions = 0;
	mpi.Cartdim_get(handle, &dimensions);

	struct neighbours *found = neighbours_new(call, 2 * dimensions, 2 * dimensions);
	for (int i = 0; found && i < 2 * dimensions; i++) {
		int *pair = &found->ranks[2 * i];
		mpi.Cart_shift(handle, i % dimensions, 1, pair, pair + 1);
	}
	return found;
}

static struct neighbours *neighbours_in_graph(struct call *call, mpi_word handle, int rank)
{
	int count = 0;
	mpi.Graph_neighbors_count(handle, rank, &count);

	struct neighbours *found = neighbours_new(call, count, count);
	for (int side = 0; found && count && side < 2; side++)
		mpi.Graph_neighbors(handle, rank, count, found->ranks + side * count);
	return found;
}

static struct neighbours *neighbours_in_distributed_graph(struct call *call, mpi_word handle)
{
	int in = 0, out = 0, weighted;
	mpi.Dist_graph_neighbors_count(handle, &in, &out, &weighted);

	struct neighbours *found = neighbours_new(call, in, out);
	if (found) {
		int *weights = found->ranks + in + out;
		mpi.Dist_graph_neighbors(handle, in, found->ranks, weights, out, found->ranks + in,
					 weights + in);
	}
	return found;
}

void topology_record_neighbours(struct call *call, const struct neighbours *neighbours,
				uint32_t group)
{
	if (neighbours->source_list)
		record(call->thread, RECORD_NEIGHBOURS, FIELDS(group, neighbours->source_list));
}

static void record_sources(struct call *call, const struct communicator *communicator)
{
	struct neighbours *neighbours = communicator->neighbours;
	scoped(members_release) struct members sources = { 0 };
	mpi_word group = 0;

	if (mpi.Comm_group(communicator->entry.key, &group))
		return;
	members_add_from_group(&sources, group, neighbours->ranks, neighbours->source_count);
	mpi.Group_free(&group);
	neighbours->source_list = members_intern(call->thread, &sources);
	topology_record_neighbours(call, neighbours, communicator->number);
}

/* Collectives on one communicator never run at the same time, so this needs no lock. */
const struct neighbours *topology_neighbours(struct call *call, struct communicator *communicator)
{
	mpi_word handle = communicator->entry.key;

	if (communicator->neighbours)
		return communicator->neighbours;

	int kind = topology_kind(handle);
	if (kind == mpi.abi.cartesian)
		communicator->neighbours = neighbours_in_grid(call, handle);
	else if (kind == mpi.abi.graph)
		communicator->neighbours = neighbours_in_graph(call, handle, communicator->rank);
	else if (kind == mpi.abi.distributed_graph)
		communicator->neighbours = neighbours_in_distributed_graph(call, handle);
	if (communicator->neighbours)
		record_sources(call, communicator);
	return communicator->neighbours;
}
