#include "analysis/replay/groups.h"

/* The key that says that a group's members have been entered. */
static const uint64_t INDEXED = UINT64_MAX;

uint32_t group_size(const struct groups *groups, group_id group)
{
	const struct trace *trace = groups->study->trace;

	if (group == WORLD_GROUP)
		return groups->study->rank_count;
	return group < trace->groups.count ? trace->groups.items[group].ranks.count : 0;
}

uint32_t group_rank(const struct groups *groups, group_id group, uint32_t member)
{
	return group == WORLD_GROUP ? member
				    : groups->study->trace->groups.items[group].ranks.items[member];
}

uint32_t group_first_half(const struct groups *groups, group_id group)
{
	return group == WORLD_GROUP ? 0 : groups->study->trace->groups.items[group].first_half;
}

uint32_t group_index(struct groups *groups, group_id group, uint32_t rank)
{
	uint32_t size = group_size(groups, group);

	if (rank < size && group_rank(groups, group, rank) == rank)
		return rank;
	if (!(*map_slot(&groups->members, group, INDEXED))++)
		for (uint32_t member = 0; member < size; member++)
			*map_slot(&groups->members, group, group_rank(groups, group, member)) =
				member;

	const uint64_t *member = map_find(&groups->members, group, rank);
	return member ? *member : NO_MEMBER;
}

void groups_release(struct groups *groups)
{
	map_release(&groups->members);
}
