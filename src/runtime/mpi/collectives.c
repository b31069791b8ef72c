/*
 * Collective operations. Their bytes are those of a direct message to each member that needs one,
 * the sender included unless the operation is in place.
 */
#include "runtime/mpi/communicators.h"
#include "runtime/mpi/requests.h"
#include "runtime/mpi/shapes.h"
#include "runtime/mpi/topology.h"

/* The blocks that a process sends, or those it receives. An array replaces its single value. */
struct side {
	int64_t count;
	mpi_word type;
	const void *counts, *types;
	bool large, in_place;
};

struct volume {
	uint64_t sent, received;
};

static ALWAYS_INLINE struct side sending_side(const struct call *call)
{
	return (struct side){
		COUNT(call, count),	     HANDLE(call, type),
		POINTER(call, counts),	     POINTER(call, types),
		call_is(call, LARGE_COUNTS), ARGUMENT(call, buffer) == mpi.abi.in_place
	};
}

/* A broadcast or reduction has one count and type for both. */
static ALWAYS_INLINE struct side receiving_side(const struct call *call)
{
	struct side side = sending_side(call);

	if (HAS(call, receive_type) || HAS(call, receive_types))
		side = (struct side){ COUNT(call, receive_count), HANDLE(call, receive_type),
				      POINTER(call, receive_counts), POINTER(call, receive_types),
				      side.large };
	side.in_place = ARGUMENT(call, receive_buffer) == mpi.abi.in_place;
	return side;
}

static ALWAYS_INLINE uint64_t block_bytes(struct side side, uint32_t index)
{
	if (side.counts)
		side.count = side.large ? ((const int64_t *)side.counts)[index]
					: ((const int *)side.counts)[index];
	return type_bytes(side.types ? handle_at(side.types, index) : side.type, side.count);
}

static uint64_t varying_bytes(const struct side *side, uint32_t block_count)
{
	uint64_t bytes = 0;

	for (uint32_t i = 0; i < block_count; i++)
		bytes += block_bytes(*side, i);
	return bytes;
}

static ALWAYS_INLINE uint64_t total_bytes(struct side side, uint32_t block_count)
{
	return side.counts ? varying_bytes(&side, block_count) : block_count * block_bytes(side, 0);
}

/* Each process has one block on the side `each`, and the root has all of them on `all`. */
static struct volume gathered(const struct communicator *group, int root, struct side each,
			      struct side all)
{
	bool is_root = group->remote_size ? root == mpi.abi.root : (uint32_t)root == group->rank;

	if (!is_root)
		return (struct volume){ root < 0 || each.in_place ? 0 : block_bytes(each, 0) };

	uint64_t total = total_bytes(all, group->peer_count);
	uint64_t own = group->remote_size ? 0 : block_bytes(all, group->rank);
	return each.in_place ? (struct volume){ 0, total - own } : (struct volume){ own, total };
}

static struct volume scattered(const struct call *call, const struct communicator *group)
{
	struct volume reverse =
		gathered(group, INTEGER(call, root), receiving_side(call), sending_side(call));
	return (struct volume){ reverse.received, reverse.sent };
}

/* Allreduce, and the scans, which reach `targets` processes and hear from `sources`. */
static ALWAYS_INLINE struct volume reduced(const struct call *call, uint32_t targets,
					   uint32_t sources, bool includes_self)
{
	uint64_t block = type_bytes(HANDLE(call, type), COUNT(call, count));
	bool spared = includes_self && ARGUMENT(call, buffer) == mpi.abi.in_place;

	return (struct volume){ (targets - spared) * block, (sources - spared) * block };
}

static struct volume exchanged(const struct call *call, const struct communicator *group)
{
	struct side out = sending_side(call), in = receiving_side(call);
	uint64_t received = total_bytes(in, group->peer_count);

	if (!out.in_place || group->remote_size)
		return (struct volume){ total_bytes(out, group->peer_count), received };

	uint64_t own = block_bytes(in, group->rank);
	bool same_to_all = call->function->variant == PATTERN_ALLGATHER;
	return (struct volume){ (same_to_all ? own * group->size : received) - own,
				received - own };
}

static struct volume reduced_and_scattered(const struct call *call,
					   const struct communicator *group)
{
	struct side side = sending_side(call);
	uint64_t own = block_bytes(side, group->rank), spared = side.in_place ? own : 0;

	return (struct volume){ total_bytes(side, group->size) - spared,
				own * group->peer_count - spared };
}

static uint64_t neighbour_bytes(struct side side, const int *ranks, int count)
{
	uint64_t bytes = 0;

	for (int i = 0; i < count; i++)
		if (ranks[i] != mpi.abi.no_process)
			bytes += block_bytes(side, i);
	return bytes;
}

static struct volume exchanged_with_neighbours(struct call *call, struct communicator *group)
{
	const struct neighbours *all = topology_neighbours(call, group);

	if (!all)
		return (struct volume){ 0 };
	return (struct volume){
		neighbour_bytes(sending_side(call), all->ranks + all->source_count,
				all->destination_count),
		neighbour_bytes(receiving_side(call), all->ranks, all->source_count),
	};
}

static ALWAYS_INLINE struct volume volume_of(struct call *call, struct communicator *group)
{
	switch ((enum pattern)call->function->variant) {
	case PATTERN_BARRIER:
		break;
	case PATTERN_GATHER:
		return gathered(group, INTEGER(call, root), sending_side(call),
				receiving_side(call));
	case PATTERN_SCATTER:
		return scattered(call, group);
	case PATTERN_ALLREDUCE:
		return reduced(call, group->peer_count, group->peer_count, true);
	case PATTERN_SCAN:
		return reduced(call, group->size - group->rank, group->rank + 1, true);
	case PATTERN_EXSCAN:
		return reduced(call, group->size - group->rank - 1, group->rank, false);
	case PATTERN_ALLGATHER:
	case PATTERN_ALLTOALL:
	case PATTERN_ALLTOALLV:
		return exchanged(call, group);
	case PATTERN_REDUCE_SCATTER:
		return reduced_and_scattered(call, group);
	case PATTERN_NEIGHBOURS:
		return exchanged_with_neighbours(call, group);
	}
	return (struct volume){ 0 };
}

static ALWAYS_INLINE uint64_t root_field(const struct call *call, const struct communicator *group)
{
	int root = INTEGER(call, root);

	if (!HAS(call, root))
		return 0;
	if (root == mpi.abi.root)
		return group->peer_count + 1;
	return root < 0 ? 0 : root + 1u;
}

/* Persistent collectives may be started in any order, so each is a sequence of its own. */
static uint32_t persistent_group(struct call *call, struct communicator *group)
{
	uint32_t number = communicator_derive_group(call, group);

	if (call->function->variant == PATTERN_NEIGHBOURS && group->neighbours)
		topology_record_neighbours(call, group->neighbours, number);
	return number;
}

int shape_collective(struct call *call)
{
	static const uint8_t kinds[] = {
		[PATTERN_BARRIER] = COLLECTIVE_BARRIER,
		[PATTERN_GATHER] = COLLECTIVE_ALL_TO_ONE,
		[PATTERN_SCATTER] = COLLECTIVE_ONE_TO_ALL,
		[PATTERN_ALLREDUCE] = COLLECTIVE_ALL_TO_ALL,
		[PATTERN_SCAN] = COLLECTIVE_SCAN,
		[PATTERN_EXSCAN] = COLLECTIVE_SCAN,
		[PATTERN_ALLGATHER] = COLLECTIVE_ALL_TO_ALL,
		[PATTERN_ALLTOALL] = COLLECTIVE_ALL_TO_ALL,
		[PATTERN_ALLTOALLV] = COLLECTIVE_ALL_TO_ALL_VARYING,
		[PATTERN_REDUCE_SCATTER] = COLLECTIVE_ALL_TO_ALL,
		[PATTERN_NEIGHBOURS] = COLLECTIVE_NEIGHBOURS,
	};
	struct communicator *group = call_communicator(call);

	if (unlikely(!group))
		return call_run(call);

	struct volume volume = volume_of(call, group);
	uint32_t number = group->number, root = root_field(call, group);
	enum collective_kind kind = kinds[call->function->variant];
	if (unlikely(call_is(call, PERSISTENT)))
		number = persistent_group(call, group);
	else
		notice_collective(call, &group->notice, kind, root);
	return operation_run(call, RECORD_COLLECTIVE, RECORD_COLLECTIVE_START,
			     FIELDS(number, kind, root, volume.sent, volume.received));
}
