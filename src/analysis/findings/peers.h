/* Uneven work as sums show it, for where there are no waits to follow to their causes. */
#pragma once

#include "analysis/findings/inquiry.h"
#include "model/tally.h"

/* Locations that share some work, and how much of it each does. Set `count` when all are added. */
struct peers {
	bool are_ranks; /* rather than the threads of one */
	cell_list cells;
	struct tally work; /* by location */
	size_t count;
};

void peers_add(struct peers *peers, const struct cell *cell);
void peers_release(struct peers *peers);

/* How much longer the busiest works than the average one. */
double peers_excess(const struct peers *peers);

/*
 * Appends "Rank 0 computes 2 s longer than the average rank: 2 s longer in solve". Returns a node
 * of the first function named.
 */
node_id describe_busiest(text_buffer *text, const struct inquiry *inquiry,
			 const struct peers *peers);

/* The function to name for a node of the full tree. */
static inline node_id named_function(const struct inquiry *inquiry, node_id node)
{
	return inquiry->roles->named[node] ?: node_function(inquiry->tree, node);
}
