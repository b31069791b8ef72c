#include "analysis/replay/readiness.h"

#include "analysis/replay/collective_patterns.h"

static location_id until_reached(const struct side *side)
{
	return side->state == SIDE_READ ? side->location : READY;
}

location_id obstacle_to_receive(const struct matcher *matcher, uint64_t now,
				const struct lane *lane, const struct action *action)
{
	const struct message *message = action->message;

	if (!message->send.state && action->kind == ACTION_PROBED)
		return until_left(now, lane);
	if (!message->send.state)
		return rank_is_over(matcher, message->sender) ? READY : UNREAD;
	if (message->send.enter > lane->call.leave &&
	    (message->role == MESSAGE_EXPOSE || action->kind == ACTION_PROBED))
		return READY;
	return until_reached(&message->send);
}

location_id obstacle_to_send(uint64_t now, const struct lane *lane, const struct message *message)
{
	const struct side *post = &message->post;

	if (!lane_may_wait_for_post(lane))
		return READY;
	if (!post->state)
		return until_left(now, lane);
	if (post->enter >= lane->call.leave || post->location == lane->location)
		return READY;
	if (post->enter > lane_waiting_since(lane) || message->send.flags & STEP_SYNCHRONOUS)
		return until_reached(post);
	return READY;
}

/* Returns the first location among the first `count` members that is not reached, or READY. */
static location_id reach_members(struct collective *collective, uint32_t count)
{
	for (; collective->reached < count; collective->reached++) {
		struct member *member = &collective->members[collective->reached];
		if (member->start.state == SIDE_READ)
			return member->start.location;
		member->latest_stamp =
			MAX(collective->reached ? member[-1].latest_stamp : 0,
			    member_gives(collective, member) ? member->start.stamp : 0);
	}
	return READY;
}

/* The one member that a member depends on apart from the first so many, or NULL. */
static const struct side *single_source(const struct collective *collective,
					const struct member *member)
{
	if (collective->pattern == PATTERN_FROM_ROOT && member_takes(collective, member) &&
	    member != &collective->members[collective->root])
		return &collective->members[collective->root].start;
	return member->cause == NO_MEMBER || member->is_held_up
		       ? NULL
		       : &collective->members[member->cause].start;
}

location_id obstacle_to_collective(struct matcher *matcher, const struct action *action)
{
	struct collective *collective = action->collective;
	const struct member *member = action_member(action);

	if (!collective_is_complete(matcher, collective))
		return UNREAD;
	collective_judge(collective, &matcher->groups);
	const struct side *source = single_source(collective, member);
	if (source && source->state == SIDE_READ)
		return source->location;
	if (member->is_held_up && collective->members[member->cause].start.state == SIDE_READ)
		return collective->members[member->cause].start.location;
	return reach_members(collective,
			     collective_source_count(collective, member - collective->members));
}

static uint64_t stamp_of(const struct side *side)
{
	return side && side->state == SIDE_REACHED ? side->stamp : 0;
}

uint64_t action_source_stamp(const struct action *action)
{
	const struct collective *collective = action->collective;

	if (action->kind == ACTION_SENT)
		return action->side->flags & STEP_SYNCHRONOUS ? stamp_of(&action->message->post)
							      : 0;
	if (!collective)
		return action->message->role == MESSAGE_EXPOSE ? 0
							       : stamp_of(&action->message->send);

	const struct member *member = action_member(action);
	uint32_t count = collective_source_count(collective, member - collective->members);
	count = MIN(count, collective->reached);
	return MAX(count ? collective->members[count - 1].latest_stamp : 0,
		   stamp_of(single_source(collective, member)));
}
