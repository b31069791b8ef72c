/* Who had to wait for whom in a collective operation. */
#pragma once

#include "analysis/replay/groups.h"

/* Sets the verdict in the collective and its members, from those that are here, unless it is up to
 * date. */
void collective_judge(struct collective *collective, struct groups *groups);

/* How many of the first members a member depends on, besides its cause. */
uint32_t collective_source_count(const struct collective *collective, uint32_t member);
