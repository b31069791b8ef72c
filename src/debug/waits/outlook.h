/* What one open MPI operation still needs from other ranks. */
#pragma once

#include "debug/job/job.h"

enum prospect {
	PROSPECT_MET,	    /* its partner has done its part, long ago */
	PROSPECT_OPEN,	    /* it may yet complete by itself: data moves, or too little is known */
	PROSPECT_MAY_BLOCK, /* it is complete already, or else needs its partners */
	PROSPECT_BLOCKS,    /* it cannot complete without its partners */
};

struct outlook {
	enum prospect prospect;
	bool needs_all;	      /* of the partners, and not just one */
	number_list partners; /* ranks in the world */
};

/* `quiet_ns` is how long the operation is known to have waited. The caller releases `partners`. */
struct outlook outlook_of(const struct job *job, const struct portrait *own,
			  const struct operation *operation, uint64_t quiet_ns);

/* NULL if the process has no such group any more. */
const struct portrait_group *group_by_number(const struct portrait *portrait, uint32_t number);
const struct portrait_group *group_by_id(const struct portrait *portrait, uint64_t id);

/* The rank in the world of a member, and of a `peer` field that is no wildcard. */
uint32_t group_rank_at(const struct portrait *portrait, const struct portrait_group *group,
		       uint64_t index);
uint32_t group_peer(const struct portrait *portrait, const struct portrait_group *group,
		    uint32_t peer);

/* The name and root of the group's collective of that number. False if it is not remembered. */
bool group_collective(const struct portrait *portrait, const struct portrait_group *group,
		      uint64_t number, const char **name, uint32_t *root);

/* Whether the sender has a message of that kind under way that the receiver has not asked for. */
bool send_is_unanswered(const struct portrait *sender, const struct operation *send,
			const struct portrait *receiver);

static inline bool operation_sends(const struct operation *operation)
{
	return operation->kind == OPERATION_SEND || operation->kind == OPERATION_SYNCHRONOUS_SEND;
}
