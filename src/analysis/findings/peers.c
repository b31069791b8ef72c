#include "analysis/findings/peers.h"

#include "base/amounts.h"

enum {
	NAMED_FUNCTIONS = 3
};

void peers_release(struct peers *peers)
{
	vector_release(&peers->cells);
	tally_release(&peers->work);
}

void peers_add(struct peers *peers, const struct cell *cell)
{
	vector_push(&peers->cells, *cell);
	tally_add(&peers->work, cell->location, cell->value);
}

double peers_excess(const struct peers *peers)
{
	return peers->count > 1 ? tally_largest(&peers->work).sum - peers->work.total / peers->count
				: 0;
}

/* A helper's name says little if most of its time is for other callers. */
static void add_special_caller(text_buffer *text, const struct inquiry *inquiry, node_id function)
{
	node_id caller = inquiry->roles->named[node_parent(inquiry->tree, function)];

	if (!caller || !is_shared_helper(inquiry, inquiry->functions.node_of[function]))
		return;
	buffer_add_text(text, " under ");
	add_name(text, inquiry->tree, caller);
}

/* Names the functions in which the busiest exceeds the mean most. Returns the first one's node. */
static node_id describe_excess(text_buffer *text, const struct inquiry *inquiry,
			       const struct peers *peers, location_id busiest)
{
	scoped(tally_release) struct tally functions = { 0 }, nodes = { 0 };
	node_id evidence = ROOT_NODE;

	vector_each(cell, &peers->cells) {
		node_id owner = named_function(inquiry, cell->node);
		double excess = cell->value * ((cell->location == busiest) - 1.0 / peers->count);
		tally_add(&functions, node_frame(inquiry->tree, owner)->name, excess);
		tally_add(&nodes, owner, excess);
	}
	tally_sort(&functions);
	tally_sort(&nodes);
	for (size_t i = 0; i < MIN(functions.entries.count, NAMED_FUNCTIONS); i++) {
		const struct tally_entry *function = &functions.entries.items[i];
		const struct tally_entry *node = nodes.entries.items;
		if (i && function->sum < NOTABLE_SHARE * peers_excess(peers))
			break;
		while (node_frame(inquiry->tree, node->key)->name != function->key)
			node++;
		buffer_add_format(text, "%s%s longer in ", i ? ", " : ": ",
				  seconds_text(function->sum).text);
		add_name(text, inquiry->tree, node->key);
		if (node->sum >= MOST * function->sum)
			add_special_caller(text, inquiry, node->key);
		evidence = i ? evidence : node->key;
	}
	return evidence;
}

node_id describe_busiest(text_buffer *text, const struct inquiry *inquiry,
			 const struct peers *peers)
{
	location_id busiest = tally_largest(&peers->work).key;
	const struct location *location = &inquiry->result->locations.items[busiest];

	if (peers->are_ranks)
		buffer_add_format(text, "Rank %u", location->rank);
	else if (inquiry->ranks > 1)
		buffer_add_format(text, "Thread %u of rank %u", location->thread, location->rank);
	else
		buffer_add_format(text, "Thread %u", location->thread);
	buffer_add_format(text, " computes %s longer than the average %s",
			  seconds_text(peers_excess(peers)).text,
			  peers->are_ranks ? "rank" : "thread");
	return describe_excess(text, inquiry, peers, busiest);
}
