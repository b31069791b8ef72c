/* From OTF2's location groups and communicators to ranks and groups. */
#include <string.h>

#include "import/bounds.h"
#include "import/otf2/definitions.h"

static const struct group_definition *find_world(const struct definitions *all)
{
	vector_each(group, &all->groups)
		if (group->type == OTF2_GROUP_TYPE_COMM_LOCATIONS &&
		    group->paradigm == OTF2_PARADIGM_MPI)
			return group;
	return NULL;
}

/* A device's context counts as the process that made it. */
static struct process_definition *process_of(struct definitions *all,
					     const struct location_definition *location)
{
	struct process_definition *process = definition(&all->processes, location->process);

	if (process->creator != OTF2_UNDEFINED_LOCATION_GROUP)
		return definition(&all->processes, process->creator);
	return process;
}

/* Processes outside MPI's world take the next ranks. Returns the number of ranks. */
static uint64_t assign_ranks(struct definitions *all, const struct group_definition *world)
{
	uint64_t count = 0;

	for (; world && count < world->members.count; count++) {
		struct location_definition *location =
			definition(&all->locations, world->members.items[count]);
		if (!location)
			continue;
		location->rank = count;
		process_of(all, location)->rank = MIN(process_of(all, location)->rank, count);
	}
	vector_each(location, &all->locations) {
		struct process_definition *process = process_of(all, location);
		if (location->type == OTF2_LOCATION_TYPE_METRIC || location->rank != NO_RANK)
			continue;
		if (process->rank == NO_RANK)
			process->rank = count++;
		location->rank = process->rank;
	}
	return count;
}

static bool append_half(struct group *group, const struct group_definition *half, uint32_t ranks)
{
	if (!half || half->type != OTF2_GROUP_TYPE_COMM_GROUP ||
	    half->paradigm != OTF2_PARADIGM_MPI)
		return false;
	vector_each(member, &half->members) {
		if (*member >= ranks)
			return false;
		vector_push(&group->ranks, *member);
	}
	return half->members.count;
}

struct grouper {
	struct definitions *all;
	struct trace *trace;
	group_id first_of_one; /* or NO_GROUP */
	uint64_t members;
};

/* Returns NO_GROUP unless the halves are MPI's and sound, and the limit is not passed yet. */
static group_id add_group(struct grouper *grouper, const struct group_definition *first,
			  OTF2_GroupRef second)
{
	struct trace *trace = grouper->trace;
	uint32_t ranks = trace->result->facts.rank_count;
	struct group group = { 0 };
	bool usable = grouper->members <= GROUP_MEMBER_LIMIT && append_half(&group, first, ranks);

	if (usable && second != OTF2_UNDEFINED_GROUP) {
		group.first_half = group.ranks.count;
		usable = append_half(&group, definition(&grouper->all->groups, second), ranks);
	}
	grouper->members += group.ranks.count;
	if (!usable) {
		vector_release(&group.ranks);
		return NO_GROUP;
	}
	vector_push(&trace->groups, group);
	return trace->groups.count - 1;
}

/* One definition stands for every rank's MPI_COMM_SELF. Returns the group of rank 0. */
static group_id groups_of_one(struct grouper *grouper)
{
	struct trace *trace = grouper->trace;

	if (grouper->first_of_one == NO_GROUP) {
		grouper->first_of_one = trace->groups.count;
		vector_extend(&trace->groups,
			      trace->groups.count + trace->result->facts.rank_count);
		for (uint32_t rank = 0; rank < trace->result->facts.rank_count; rank++)
			vector_push(&trace->groups.items[grouper->first_of_one + rank].ranks, rank);
	}
	return grouper->first_of_one;
}

static void add_communicator(struct grouper *grouper, struct communicator_definition *communicator)
{
	const struct group_definition *first =
		definition(&grouper->all->groups, communicator->halves[0]);

	if (!first || first->paradigm != OTF2_PARADIGM_MPI)
		return;
	/* As one half of an intercommunicator it does not say who it is, and add_group() refuses
	 * it. */
	communicator->is_self = first->type == OTF2_GROUP_TYPE_COMM_SELF &&
				communicator->halves[1] == OTF2_UNDEFINED_GROUP;
	communicator->world_peers = first->flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS;
	communicator->group = communicator->is_self
				      ? groups_of_one(grouper)
				      : add_group(grouper, first, communicator->halves[1]);
}

/* Returns whether it is MPI's. */
static bool add_window(struct grouper *grouper, struct window_definition *window)
{
	const struct definitions *all = grouper->all;
	const struct communicator_definition *communicator =
		definition(&all->communicators, window->communicator);

	if (!communicator || communicator->group == NO_GROUP)
		return false;
	window->is_self = communicator->is_self;
	window->group =
		window->is_self
			? communicator->group
			: add_group(grouper, definition(&all->groups, communicator->halves[0]),
				    OTF2_UNDEFINED_GROUP);
	return true;
}

static struct error *add_groups(struct definitions *all, struct trace *trace)
{
	struct grouper grouper = { all, trace, NO_GROUP };
	bool has_windows = false;

	vector_each(communicator, &all->communicators)
		add_communicator(&grouper, communicator);
	vector_each(window, &all->windows)
		has_windows |= add_window(&grouper, window);
	if (has_windows)
		vector_each(group, &all->groups)
			group->as_partners = add_group(&grouper, group, OTF2_UNDEFINED_GROUP);
	if (grouper.members > GROUP_MEMBER_LIMIT)
		return too_many("members of communicators", GROUP_MEMBER_LIMIT);
	return NULL;
}

static void add_grids(const struct definitions *all, struct trace *trace)
{
	scoped(map_release) struct map grids = { 0 }; /* (topology, 0) -> number, plus 1 */

	vector_each(coordinate, &all->coordinates) {
		const struct topology_definition *topology =
			definition(&all->topologies, coordinate->topology);
		const struct communicator_definition *communicator =
			topology ? definition(&all->communicators, topology->communicator) : NULL;
		if (!communicator || communicator->group == NO_GROUP || communicator->is_self)
			continue;
		const struct group *group = &trace->groups.items[communicator->group];
		if (coordinate->member >= group->ranks.count)
			continue;

		uint64_t *grid = map_slot(&grids, coordinate->topology, 0);
		if (!*grid)
			*grid = grids.count;
		struct grid_point point = { *grid - 1, group->ranks.items[coordinate->member] };
		memcpy(point.extents, topology->extents, sizeof point.extents);
		memcpy(point.coordinates, coordinate->coordinates, sizeof point.coordinates);
		vector_push(&trace->result->grid_points, point);
	}
}

struct error *definitions_arrange(struct definitions *definitions, struct trace *trace)
{
	uint64_t rank_count = assign_ranks(definitions, find_world(definitions));

	if (rank_count > RANK_LIMIT)
		return too_many("ranks", RANK_LIMIT);
	trace->result->facts.rank_count = rank_count;
	TRY(add_groups(definitions, trace));
	add_grids(definitions, trace);
	return NULL;
}
