#include "analysis/replay/matching.h"

#include "analysis/replay/collective_patterns.h"

enum {
	/* Idle channels are kept, being likely to be used again, unless there are this many. */
	IDLE_CHANNEL_LIMIT = 1 << 16
};

static bool share_a_clock(const struct study *study, location_id a, location_id b)
{
	return study_clock_of(study, a) == study_clock_of(study, b);
}

void matcher_init(struct matcher *matcher, const struct study *study, struct farewell farewell)
{
	*matcher = (struct matcher){ .groups = { study }, .farewell = farewell };
	matcher->unread_lanes = allocate(study->rank_count, sizeof *matcher->unread_lanes);
}

static struct message *message_new(struct matcher *matcher)
{
	struct message *message = matcher->spare_messages;

	if (message)
		matcher->spare_messages = message->next;
	else
		message = allocate(1, sizeof *message);
	message->send.state = message->post.state = SIDE_ABSENT;
	message->holders = 0;
	return message;
}

static void count_mismatches(struct matcher *matcher, const struct message *message)
{
	const struct side *send = &message->send, *post = &message->post;

	if (message->role != MESSAGE_DATA || message->sender == ANY_PEER ||
	    message->receiver == ANY_PEER)
		return;
	if (send->state && post->state)
		matcher->mismatches.reversed +=
			post->ticks < send->ticks && post->flags & STEP_RECEIVES &&
			!share_a_clock(matcher->groups.study, send->location, post->location);
	else if (send->state)
		matcher->mismatches.unreceived++;
	else if (post->state)
		matcher->mismatches.unsent += !!(post->flags & STEP_RECEIVES);
}

void message_let_go(struct matcher *matcher, struct message *message)
{
	if (--message->holders)
		return;
	count_mismatches(matcher, message);
	if (matcher->farewell.message && message->send.state && message->post.state)
		matcher->farewell.message(matcher->farewell.self, message);
	message->next = matcher->spare_messages;
	matcher->spare_messages = message;
}

static void ring_append(uint64_t *ring, struct message *message)
{
	struct message *newest = (struct message *)*ring;

	message->next = newest ? newest->next : message;
	if (newest)
		newest->next = message;
	*ring = (uintptr_t)message;
	message->holders++;
}

/* The ring's hold on the message passes to the caller. */
static struct message *ring_take_oldest(uint64_t *ring)
{
	struct message *newest = (struct message *)*ring, *oldest = newest->next;

	newest->next = oldest->next;
	if (oldest == newest)
		*ring = 0;
	return oldest;
}

/*
 * A channel's ring holds sends without a post, or posts without a send. A probe that comes before
 * the send adds a last message with neither side.
 */
struct message *match_message(struct matcher *matcher, uint32_t rank, const struct step *step)
{
	bool sending = step->kind == STEP_SEND;
	uint32_t sender = sending ? rank : step->message.peer;
	uint32_t receiver = sending ? step->message.peer : rank;
	uint64_t first = map_pair(sender, receiver);
	uint64_t second = map_pair(step->message.group, step->message.tag);
	uint64_t *ring = map_slot(&matcher->channels, first, second);
	struct message *newest = (struct message *)*ring, *message;

	if (newest && (sending ? newest->next->post.state : newest->next->send.state)) {
		if (step->kind == STEP_PROBE)
			return newest->next;
		message = ring_take_oldest(ring);
		message->holders--;
	} else if (newest && !newest->send.state && !newest->post.state) {
		return newest;
	} else {
		message = message_new(matcher);
		message->group = step->message.group;
		message->sender = sender;
		message->receiver = receiver;
		message->role = step->role;
		if (!rank_is_over(matcher, step->message.peer))
			ring_append(ring, message);
	}
	if (unlikely(matcher->channels.count > IDLE_CHANNEL_LIMIT) && !*ring)
		map_remove(&matcher->channels, first, second);
	return message;
}

struct gathering *match_collective(struct matcher *matcher, uint32_t rank, const struct step *step,
				   uint32_t *member)
{
	group_id group = step->collective.group;

	*member = group_index(&matcher->groups, group, rank);
	if (*member == NO_MEMBER) {
		matcher->mismatches.confused_collectives++;
		return NULL;
	}
	/* A trace may lack MPI_Init or MPI_Finalize on some ranks, so they are not counted. */
	uint32_t sequence =
		(*map_slot(&matcher->sequences,
			   map_pair(group, group == WORLD_GROUP ? step->role : 0), rank))++;
	if (group == WORLD_GROUP)
		sequence = sequence * COLLECTIVE_KIND_COUNT + step->role;
	uint64_t *slot = map_slot(&matcher->gatherings, group, sequence);
	struct gathering *gathering = (struct gathering *)*slot;
	if (!gathering) {
		uint32_t size = group_size(&matcher->groups, group);
		gathering = allocate(1, sizeof *gathering + size * sizeof *gathering->members);
		*gathering = (struct gathering){ group, sequence, size, ++matcher->latest_sync,
						 step->role };
		*slot = (uintptr_t)gathering;
	}
	gathering->confused |= gathering->kind != step->role;
	gathering->arrivals++;
	gathering->members[*member].end = step->collective.end;
	gathering->members[*member].root = step->collective.root;
	return gathering;
}

bool gathering_is_complete(const struct matcher *matcher, struct gathering *gathering)
{
	if (gathering->arrivals == gathering->size)
		return true;
	for (; gathering->accounted < gathering->size; gathering->accounted++)
		if (!member_is_here(&gathering->members[gathering->accounted]) &&
		    !rank_is_over(matcher, group_rank(&matcher->groups, gathering->group,
						      gathering->accounted)))
			return false;
	return true;
}

static bool is_reversed(const struct matcher *matcher, const struct gathering *gathering)
{
	for (uint32_t i = 0; gathering->causal && i < gathering->size; i++) {
		const struct member *member = &gathering->members[i];
		if (member->cause == NO_MEMBER || !member_takes(gathering, member))
			continue;
		const struct side *cause = &gathering->members[member->cause].start;
		if (cause->ticks > member->end &&
		    !share_a_clock(matcher->groups.study, cause->location, member->start.location))
			return true;
	}
	return false;
}

static void dissolve(struct matcher *matcher, struct gathering *gathering)
{
	gathering_judge(gathering, &matcher->groups);
	matcher->mismatches.reversed += is_reversed(matcher, gathering);
	matcher->mismatches.confused_collectives += gathering->confused;
	matcher->mismatches.incomplete_collectives +=
		gathering->arrivals < gathering->size && gathering->group != WORLD_GROUP;
	if (matcher->farewell.gathering)
		matcher->farewell.gathering(matcher->farewell.self, gathering);
	free(gathering);
}

void gathering_let_go(struct matcher *matcher, struct gathering *gathering)
{
	if (--gathering->holders || !gathering_is_complete(matcher, gathering))
		return;
	map_remove(&matcher->gatherings, gathering->group, gathering->sequence);
	dissolve(matcher, gathering);
}

void matcher_release(struct matcher *matcher)
{
	for (size_t i = 0; i < matcher->channels.capacity; i++) {
		struct map_entry *channel = &matcher->channels.entries[i];
		while (channel->first != MAP_VACANT && channel->value)
			message_let_go(matcher, ring_take_oldest(&channel->value));
	}
	for (size_t i = 0; i < matcher->gatherings.capacity; i++)
		if (matcher->gatherings.entries[i].first != MAP_VACANT)
			dissolve(matcher, (struct gathering *)matcher->gatherings.entries[i].value);
	while (matcher->spare_messages) {
		struct message *spare = matcher->spare_messages;
		matcher->spare_messages = spare->next;
		free(spare);
	}
	map_release(&matcher->channels);
	map_release(&matcher->sequences);
	map_release(&matcher->gatherings);
	groups_release(&matcher->groups);
	free(matcher->unread_lanes);
}
