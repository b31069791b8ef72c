#include "debug/waits/outlook.h"

#include "format/records.h"

/* No network that is worth the name is slower. */
#define LEAST_BYTES_PER_NS 0.001

const struct portrait_group *group_by_number(const struct portrait *portrait, uint32_t number)
{
	vector_each(group, &portrait->groups)
		if (group->number == number)
			return group;
	return NULL;
}

const struct portrait_group *group_by_id(const struct portrait *portrait, uint64_t id)
{
	vector_each(group, &portrait->groups)
		if (group->id == id)
			return group;
	return NULL;
}

uint32_t group_rank_at(const struct portrait *portrait, const struct portrait_group *group,
		       uint64_t index)
{
	for (uint32_t i = 0; i < group->range_count; i++) {
		const struct rank_range *range = &portrait->ranges.items[group->first_range + i];
		if (index < range->count)
			return range->first + index * (uint64_t)range->stride;
		index -= range->count;
	}
	return PORTRAIT_NO_RANK;
}

uint32_t group_peer(const struct portrait *portrait, const struct portrait_group *group,
		    uint32_t peer)
{
	return group_rank_at(portrait, group,
			     (uint64_t)(group->remote_size ? group->size : 0) + peer - 1);
}

bool group_collective(const struct portrait *portrait, const struct portrait_group *group,
		      uint64_t number, const char **name, uint32_t *root)
{
	*name = portrait_text(portrait, group->names[number % REMEMBERED_COLLECTIVES]);
	*root = group->remote_size ? 0 : group->roots[number % REMEMBERED_COLLECTIVES];
	return group->collectives - number < REMEMBERED_COLLECTIVES;
}

/* The messages of one kind between two processes. A tag of 0 stands for all. */
struct route {
	const struct portrait *sender, *receiver;
	const struct portrait_group *sender_group, *receiver_group;
	uint32_t tag;
};

static bool sends_on(const struct route *route, const struct operation *operation)
{
	return operation_sends(operation) && operation->group == route->sender_group->number &&
	       (!route->tag || operation->tag == route->tag) &&
	       group_peer(route->sender, route->sender_group, operation->peer) ==
		       route->receiver->facts.rank;
}

static bool receives_on(const struct route *route, const struct operation *operation)
{
	return operation->kind == OPERATION_RECEIVE &&
	       operation->group == route->receiver_group->number &&
	       (!operation->tag || !route->tag || operation->tag == route->tag) &&
	       (!operation->peer || group_peer(route->receiver, route->receiver_group,
					       operation->peer) == route->sender->facts.rank);
}

/* Over the whole run, if both ends count their channels. */
struct balance {
	bool is_counted;
	uint64_t sends, exact_receives, wildcard_receives, most_bytes;
	bool has_open_send, has_open_receive;
};

static void add_to_balance(struct balance *balance, const struct route *route)
{
	balance->is_counted &=
		route->sender->facts.counts_channels && route->receiver->facts.counts_channels;
	vector_each(channel, &route->sender->channels)
		if (sends_on(route, &channel->latest)) {
			balance->sends += channel->latest.number;
			balance->most_bytes = MAX(balance->most_bytes, channel->most_bytes);
		}
	vector_each(channel, &route->receiver->channels)
		if (receives_on(route, &channel->latest))
			*(channel->latest.peer && channel->latest.tag
				  ? &balance->exact_receives
				  : &balance->wildcard_receives) += channel->latest.number;
	vector_each(open, &route->sender->operations)
		balance->has_open_send |= sends_on(route, &open->operation);
	vector_each(open, &route->receiver->operations)
		balance->has_open_receive |= receives_on(route, &open->operation);
}

static void weigh_partner(struct balance *balance, const struct portrait *own,
			  const struct operation *operation, const struct portrait *partner)
{
	const struct portrait_group *group = group_by_number(own, operation->group);
	const struct portrait_group *theirs =
		group && partner ? group_by_id(partner, group->id) : NULL;

	if (!theirs)
		balance->is_counted = false;
	else if (operation_sends(operation))
		add_to_balance(balance,
			       &(struct route){ own, partner, group, theirs, operation->tag });
	else
		add_to_balance(balance,
			       &(struct route){ partner, own, theirs, group, operation->tag });
}

static bool send_lacks_receive(const struct balance *balance, const struct operation *send)
{
	return balance->is_counted &&
	       balance->exact_receives + balance->wildcard_receives < send->number;
}

bool send_is_unanswered(const struct portrait *sender, const struct operation *send,
			const struct portrait *receiver)
{
	struct balance balance = { send->number };

	weigh_partner(&balance, sender, send, receiver);
	return balance.is_counted ? send_lacks_receive(&balance, send) : !balance.has_open_receive;
}

/* Messages of a channel match in order, so its number tells whether one has found its match. */
static enum prospect prospect_of_message(const struct operation *operation,
					 const struct balance *balance, uint64_t quiet_ns)
{
	bool sends = operation_sends(operation);
	bool is_matched =
		sends ? balance->exact_receives >= operation->number
		      : operation->peer && operation->tag &&
				balance->sends >= operation->number + balance->wildcard_receives;

	if (sends && send_lacks_receive(balance, operation))
		return operation->kind == OPERATION_SEND ? PROSPECT_MAY_BLOCK : PROSPECT_BLOCKS;
	if (balance->is_counted && !sends && balance->sends < operation->number)
		return PROSPECT_BLOCKS;
	if (balance->is_counted && is_matched)
		return (double)balance->most_bytes > LEAST_BYTES_PER_NS * (double)quiet_ns
			       ? PROSPECT_OPEN
			       : PROSPECT_MET;
	return (sends ? balance->has_open_receive : balance->has_open_send) ? PROSPECT_OPEN
									    : PROSPECT_MAY_BLOCK;
}

static struct outlook outlook_of_message(const struct job *job, const struct portrait *own,
					 const struct portrait_group *group,
					 const struct operation *operation, uint64_t quiet_ns)
{
	struct outlook outlook = { 0 };
	struct balance balance = { operation->number };
	uint64_t last = operation->peer ?: group->remote_size ?: group->size;

	for (uint64_t peer = operation->peer ?: 1; peer <= last; peer++) {
		uint32_t rank = group_peer(own, group, peer);
		vector_push(&outlook.partners, rank);
		weigh_partner(&balance, own, operation, job_find_rank(job, own, rank));
	}
	outlook.prospect = prospect_of_message(operation, &balance, quiet_ns);
	return outlook;
}

/* A function and its form with large counts are one. */
static bool is_same_function(const char *a, const char *b)
{
	size_t common = 0;

	while (a[common] && a[common] == b[common])
		common++;
	return a[common] == b[common] || (!a[common] && strcmp(b + common, "_c") == 0) ||
	       (!b[common] && strcmp(a + common, "_c") == 0);
}

static bool has_joined(const struct job *job, const struct portrait *own,
		       const struct portrait_group *group, const struct operation *operation,
		       uint32_t rank)
{
	const struct portrait *member = job_find_rank(job, own, rank);
	const struct portrait_group *theirs = member ? group_by_id(member, group->id) : NULL;
	const char *name, *their_name;
	uint32_t root, their_root;

	if (operation->tag == COLLECTIVE_FINALIZE)
		return member ? member->facts.has_begun_to_finalize
			      : job_rank_has_ended(job, own, rank);
	if (!theirs || theirs->collectives < operation->number)
		return false;
	return !group_collective(own, group, operation->number, &name, &root) ||
	       !group_collective(member, theirs, operation->number, &their_name, &their_root) ||
	       (is_same_function(name, their_name) && root == their_root);
}

static bool needs_everyone(const struct portrait *own, const struct portrait_group *group,
			   const struct operation *operation)
{
	switch (operation->tag) {
	case COLLECTIVE_BARRIER:
	case COLLECTIVE_ALL_TO_ALL:
	case COLLECTIVE_FINALIZE:
	case COLLECTIVE_MANAGEMENT:
	case COLLECTIVE_WINDOW_CREATE:
		return !group->remote_size;
	case COLLECTIVE_ALL_TO_ONE:
		return !group->remote_size &&
		       group_peer(own, group, operation->peer) == own->facts.rank;
	default:
		return false;
	}
}

/* Where the standard leaves it open, a library's algorithm may need any member. */
static struct outlook outlook_of_collective(const struct job *job, const struct portrait *own,
					    const struct portrait_group *group,
					    const struct operation *operation)
{
	struct outlook outlook = { .needs_all = needs_everyone(own, group, operation) };

	for (uint64_t i = 0; i < (uint64_t)group->size + group->remote_size; i++) {
		uint32_t rank = group_rank_at(own, group, i);
		if (!has_joined(job, own, group, operation, rank))
			vector_push(&outlook.partners, rank);
	}
	outlook.prospect = !outlook.partners.count ? PROSPECT_OPEN
			   : outlook.needs_all	   ? PROSPECT_BLOCKS
						   : PROSPECT_MAY_BLOCK;
	return outlook;
}

struct outlook outlook_of(const struct job *job, const struct portrait *own,
			  const struct operation *operation, uint64_t quiet_ns)
{
	const struct portrait_group *group = group_by_number(own, operation->group);

	if (!group || operation->kind <= OPERATION_OPAQUE)
		return (struct outlook){ PROSPECT_OPEN };
	if (operation->kind == OPERATION_COLLECTIVE)
		return outlook_of_collective(job, own, group, operation);
	return outlook_of_message(job, own, group, operation, quiet_ns);
}
