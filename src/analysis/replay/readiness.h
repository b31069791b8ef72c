/* What must have happened before an action can be shown to the observer. */
#pragma once

#include "analysis/replay/replay.h"

/* An obstacle is a location that has to get further first, or one of these. */
#define READY NO_LOCATION
#define UNREAD (NO_LOCATION - 1) /* it depends on steps that have not been read */

/* Every call that was entered before `now` has been read. */
location_id obstacle_to_receive(const struct matcher *matcher, uint64_t now,
				const struct lane *lane, const struct action *action);
location_id obstacle_to_send(uint64_t now, const struct lane *lane, const struct message *message);
location_id obstacle_to_collective(struct matcher *matcher, const struct action *action);

static inline location_id until_left(uint64_t now, const struct lane *lane)
{
	return now < lane->call.leave ? UNREAD : READY;
}

static ALWAYS_INLINE location_id obstacle(struct matcher *matcher, uint64_t now,
					  const struct lane *lane, const struct action *action)
{
	const struct lane *lanes = lane - lane->location;

	switch (action->kind) {
	case ACTION_RECEIVED:
	case ACTION_PROBED:
		return obstacle_to_receive(matcher, now, lane, action);
	case ACTION_SENT:
		return obstacle_to_send(now, lane, action->message);
	case ACTION_COLLECTIVE:
		return obstacle_to_collective(matcher, action);
	case ACTION_WINDOW:
		return until_left(now, lane);
	case ACTION_HELD:
		return lanes[action->step].settled < action->hold.cause_position &&
				       action->step != lane->location
			       ? action->step
			       : READY;
	default:
		return READY;
	}
}
