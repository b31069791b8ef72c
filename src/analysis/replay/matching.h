/* Which send belongs to which receive, and which calls make up one collective operation. */
#pragma once

#include "analysis/replay/groups.h"

/* Told of each message and collective as the last one who held it lets go. */
struct match_listener {
	void *self;
	void (*message)(void *self, const struct message *message);
	void (*collective)(void *self, const struct collective *collective);
};

/* What did not fit together. */
struct mismatches {
	uint64_t unreceived, unsent;
	uint64_t incomplete_collectives, confused_collectives;
	uint64_t reversed; /* by the clocks, received before it was sent */
};

/* Each rank has small maps of its own, which stay in the caches better than one for all. */
struct mailbox {
	uint32_t unread_lanes;
	struct map
		channels; /* envelope -> the newest in a ring of messages to it that lack a side */
	struct map sequences; /* (group, kind) -> collectives begun */
};

struct matcher {
	struct groups groups;
	struct match_listener listener;
	struct mismatches mismatches;
	struct mailbox *mailboxes; /* by rank, and one more for peers that are none */
	size_t idle_channel_limit; /* of each */
	uint32_t latest_sync;
	size_t open_sides; /* of the messages and collectives that are under way */

	struct map collectives; /* (group, sequence) -> collective */
	struct message *spare_messages;
};

void matcher_init(struct matcher *matcher, const struct study *study,
		  struct match_listener listener);
/* Counts what is left without a partner. Nothing may be held any more. */
void matcher_release(struct matcher *matcher);

/* Whether all of a rank's steps have been read, so that nothing more can come from it. */
static inline bool rank_is_over(const struct matcher *matcher, uint32_t rank)
{
	return rank >= matcher->groups.study->rank_count || !matcher->mailboxes[rank].unread_lanes;
}

/*
 * The message of a send, post or probe, in the order that MPI prescribes. The caller fills in its
 * own side, unless it probes, and counts itself among the holders.
 */
struct message *match_message(struct matcher *matcher, uint32_t rank, const struct step *step);
void message_let_go(struct matcher *matcher, struct message *message);

/* The same for a collective. NULL if the rank is not in the group. */
struct collective *match_collective(struct matcher *matcher, uint32_t rank, const struct step *step,
				    uint32_t *member);
void collective_let_go(struct matcher *matcher, struct collective *collective);

/* Whether every member is here or will never come. */
bool collective_is_complete(const struct matcher *matcher, struct collective *collective);
