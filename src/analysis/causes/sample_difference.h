/* Where two sampled profiles of exactly known lengths differ by more than chance. */
#pragma once

#include "analysis/profile/segment_shares.h"
#include "model/outline.h"

enum role {
	ROLE_CAUSE,
	ROLE_WAITER,
	ROLE_COUNT
};

struct node_evidence {
	node_id node;
	double sampled_ns[ROLE_COUNT];
};

struct evidence {
	double wall_ns[ROLE_COUNT]; /* exact */
	double sampled_ns[ROLE_COUNT];
	double variance[ROLE_COUNT]; /* of `sampled_ns`, if samples fell at random */
	KEYED(struct node_evidence) nodes;
};

/* How many independent samples a role's are worth. */
static inline double evidence_sample_count(const struct evidence *evidence, enum role role)
{
	double ns = evidence->sampled_ns[role];

	return ns > 0 ? ns * ns / evidence->variance[role] : 0;
}

/*
 * Appends the shares of the cause's extra time; none if it has no sample. `functions` outlines the
 * tree by functions. Returns the fraction whose function is beyond doubt.
 */
double difference_find(const struct evidence *evidence, const struct tree *tree,
		       const struct outline *functions, share_list *shares);
