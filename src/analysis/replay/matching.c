#include "analysis/replay/matching.h"

#include "analysis/replay/collective_patterns.h"

enum {
	/* Idle channels are kept, being likely to be used again, unless there are this many. */
	IDLE_CHANNEL_LIMIT = 1 << 16,
	IDLE_CHANNELS_PER_RANK = 32, /* at least */
};

static bool share_a_clock(const struct study *study, location_id a, location_id b)
{
	return study_clock_of(study, a) == study_clock_of(study, b);
}

void matcher_init(struct matcher *matcher, const struct study *study,
		  struct match_listener listener)
{
	*matcher = (struct matcher){ .groups = { study }, .listener = listener };
	matcher->mailboxes = allocate(study->rank_count + 1, sizeof *matcher->mailboxes);
	matcher->idle_channel_limit =
		MAX(IDLE_CHANNEL_LIMIT / study->rank_count, IDLE_CHANNELS_PER_RANK);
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
	matcher->open_sides += 2;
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
	if (matcher->listener.message && message->send.state && message->post.state)
		matcher->listener.message(matcher->listener.self, message);
	message->next = matcher->spare_messages;
	matcher->spare_messages = message;
	matcher->open_sides -= 2;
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
	struct map *channels =
		&matcher->mailboxes[MIN(receiver, matcher->groups.study->rank_count)].channels;
	uint64_t *ring = map_slot(channels, first, second);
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
	if (unlikely(channels->count > matcher->idle_channel_limit) && !*ring)
		map_remove(channels, first, second);
	return message;
}

struct collective *match_collective(struct matcher *matcher, uint32_t rank, const struct step *step,
				    uint32_t *member)
{
	group_id group = step->collective.group;

	*member = group_index(&matcher->groups, group, rank);
	if (*member == NO_MEMBER) {
		matcher->mismatches.confused_collectives++;
		return NULL;
	}
	/* A trace may lack MPI_Init or MPI_Finalize on some ranks, so they are not counted. */
	uint32_t sequence = (*map_slot(&matcher->mailboxes[rank].sequences, group,
				       group == WORLD_GROUP ? step->role : 0))++;
	if (group == WORLD_GROUP)
		sequence = sequence * COLLECTIVE_KIND_COUNT + step->role;
	uint64_t *slot = map_slot(&matcher->collectives, group, sequence);
	struct collective *collective = (struct collective *)*slot;
	if (!collective) {
		uint32_t size = group_size(&matcher->groups, group);
		collective = allocate(1, sizeof *collective + size * sizeof *collective->members);
		*collective = (struct collective){ group, sequence, size, ++matcher->latest_sync,
						   step->role };
		*slot = (uintptr_t)collective;
		matcher->open_sides += size;
	}
	collective->confused |= collective->kind != step->role;
	collective->arrivals++;
	collective->members[*member].end = step->collective.end;
	collective->members[*member].root = step->collective.root;
	return collective;
}

bool collective_is_complete(const struct matcher *matcher, struct collective *collective)
{
	if (collective->arrivals == collective->size)
		return true;
	for (; collective->accounted < collective->size; collective->accounted++)
		if (!member_is_here(&collective->members[collective->accounted]) &&
		    !rank_is_over(matcher, group_rank(&matcher->groups, collective->group,
						      collective->accounted)))
			return false;
	return true;
}

static bool is_reversed(const struct matcher *matcher, const struct collective *collective)
{
	for (uint32_t i = 0; collective->causal && i < collective->size; i++) {
		const struct member *member = &collective->members[i];
		if (member->cause == NO_MEMBER || !member_takes(collective, member))
			continue;
		const struct side *cause = &collective->members[member->cause].start;
		if (cause->ticks > member->end &&
		    !share_a_clock(matcher->groups.study, cause->location, member->start.location))
			return true;
	}
	return false;
}

static void dissolve(struct matcher *matcher, struct collective *collective)
{
	collective_judge(collective, &matcher->groups);
	matcher->mismatches.reversed += is_reversed(matcher, collective);
	matcher->mismatches.confused_collectives += collective->confused;
	matcher->mismatches.incomplete_collectives +=
		collective->arrivals < collective->size && collective->group != WORLD_GROUP;
	if (matcher->listener.collective)
		matcher->listener.collective(matcher->listener.self, collective);
	matcher->open_sides -= collective->size;
	free(collective);
}

void collective_let_go(struct matcher *matcher, struct collective *collective)
{
	if (--collective->holders || !collective_is_complete(matcher, collective))
		return;
	map_remove(&matcher->collectives, collective->group, collective->sequence);
	dissolve(matcher, collective);
}

static void empty_mailbox(struct matcher *matcher, struct mailbox *mailbox)
{
	for (size_t i = 0; i < mailbox->channels.capacity; i++) {
		struct map_entry *channel = &mailbox->channels.entries[i];
		while (channel->first != MAP_VACANT && channel->value)
			message_let_go(matcher, ring_take_oldest(&channel->value));
	}
	map_release(&mailbox->channels);
	map_release(&mailbox->sequences);
}

void matcher_release(struct matcher *matcher)
{
	for (size_t rank = 0; rank <= matcher->groups.study->rank_count; rank++)
		empty_mailbox(matcher, &matcher->mailboxes[rank]);
	for (size_t i = 0; i < matcher->collectives.capacity; i++)
		if (matcher->collectives.entries[i].first != MAP_VACANT)
			dissolve(matcher,
				 (struct collective *)matcher->collectives.entries[i].value);
	while (matcher->spare_messages) {
		struct message *spare = matcher->spare_messages;
		matcher->spare_messages = spare->next;
		free(spare);
	}

	map_release(&matcher->collectives);
	groups_release(&matcher->groups);
	free(matcher->mailboxes);
}
