/*
 * The functions to name as the causes of waits.
 *
 * Blame lands on the innermost code, which is often a helper that everything calls. So it is moved
 * up to a culprit: the function that makes the call path special. Culprits that hold up the same
 * call from the same ranks are one group.
 */
#pragma once

#include "analysis/findings/inquiry.h"
#include "model/crowd.h"

/* Nodes are those of the outline of functions, but for the keys of `sites` and `code`. */
struct culprit {
	node_id node; /* ROOT_NODE for waits that no code explains */
	size_t group; /* the index of its largest culprit */
	double on_critical_path;
	double forking;	     /* of a parallel region: the time that its threads took to start */
	double time;	     /* of all locations, if cores are short */
	struct tally causes; /* by location */
	struct tally work;  /* by location: its time less that without a core, if cores are short */
	struct tally calls; /* by the waiting node */
	struct tally sites; /* by the waiting node of the full tree */
	struct tally code;  /* by the blamed node of the full tree */
	struct tally causes_at_sites; /* by the pair of a site and a location */
};

/* Set the first two fields, then fill `blames`. */
struct search {
	struct inquiry *inquiry;
	enum topic topic;
	bool is_one_group;
	const struct tree *functions;
	node_id *culprit_of; /* by node of the outline */
	struct tally blamed; /* by waiting node of the full tree: all that any code is blamed for */
	struct tally causes_at_sites; /* the same, as in a culprit */
	VECTOR(struct blame) blames;
	VECTOR(struct culprit) culprits; /* largest first */
};

/* Adds those of the result that are of its topic. */
void search_take_blames(struct search *search);

void search_for_culprits(struct search *search);
void search_release(struct search *search);

static inline node_id outlined(const struct search *search, node_id full_node)
{
	return search->inquiry->functions.node_of[full_node];
}

static inline bool wait_counts(const struct search *search, metric_id metric, node_id waiting_node)
{
	return topic_of(search->inquiry->result, metric) == search->topic &&
	       selection_has_node(search->inquiry->selection, waiting_node);
}

/* A further thread that waits for a signal may only be out of work, as those of a pool are. */
static inline bool link_counts(const struct search *search, const struct wait_link *link)
{
	return wait_counts(search, link->metric, link->node) &&
	       !(is_wait_for_signal(link->metric) &&
		 search->inquiry->result->locations.items[link->waiter].thread);
}
