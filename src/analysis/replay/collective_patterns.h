/* Who had to wait for whom in a collective operation. */
#pragma once

#include "analysis/replay/groups.h"

/* Sets the verdict in the gathering and its members, from those that are here, unless it is up to
 * date. */
void gathering_judge(struct gathering *gathering, struct groups *groups);

/* How many of the first members a member depends on, besides its cause. */
uint32_t gathering_source_count(const struct gathering *gathering, uint32_t member);
