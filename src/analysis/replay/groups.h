/* Between ranks in the world and members of a group. */
#pragma once

#include "analysis/replay/dependency.h"

struct groups {
	const struct study *study;
	struct map members; /* (group, rank) -> member; filled as groups are asked about */
};

/* These know WORLD_GROUP too. A group that is not defined is empty. */
uint32_t group_size(const struct groups *groups, group_id group);
uint32_t group_rank(const struct groups *groups, group_id group, uint32_t member);
uint32_t group_first_half(const struct groups *groups, group_id group);

/* NO_MEMBER if the rank is not in the group. */
uint32_t group_index(struct groups *groups, group_id group, uint32_t rank);

void groups_release(struct groups *groups);
