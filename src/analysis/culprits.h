/*
 * The functions to name as the causes of waits.
 *
 * Blame lands on the innermost code, which is often a helper that everything calls. So it is moved
 * up to a culprit: the function that makes the call path special. Culprits that hold up the same
 * call from the same ranks are one imbalance.
 */
#pragma once

#include "analysis/findings_inquiry.h"
#include "model/tally.h"

/* Shares. */
#define NEARLY_ALL 0.9
#define MOST 0.75

/* Nodes are those of the outline of functions, but for the keys of `sites` and `code`. */
struct culprit {
	node_id node;	  /* ROOT_NODE for waits that no code explains */
	size_t imbalance; /* the index of its largest culprit */
	double on_critical_path;
	double time;	     /* of all locations, if cores are short */
	struct tally causes; /* by location */
	struct tally work;  /* by location: its time less that without a core, if cores are short */
	struct tally calls; /* by the waiting node */
	struct tally sites; /* by the waiting node of the full tree */
	struct tally code;  /* by the blamed node of the full tree */
};

struct search {
	struct inquiry *inquiry;
	const struct tree *functions;
	node_id *culprit_of; /* by node of the outline */
	struct tally blamed; /* by waiting node of the full tree: all that any code is blamed for */
	VECTOR(struct blame) blames;
	VECTOR(struct culprit) culprits; /* largest first */
};

void search_for_culprits(struct search *search, struct inquiry *inquiry);
void search_release(struct search *search);

static inline node_id outlined(const struct search *search, node_id full_node)
{
	return search->inquiry->functions.node_of[full_node];
}

/* Waits for a device are no imbalance, and have findings of their own. */
static inline bool wait_counts(const struct inquiry *inquiry, metric_id metric,
			       node_id waiting_node)
{
	return metric != METRIC_GPU_WAIT &&
	       metric_is_outermost(inquiry->result, metric, UNIT_WAIT) &&
	       selection_has_node(inquiry->selection, waiting_node);
}
