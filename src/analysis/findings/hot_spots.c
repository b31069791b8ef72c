#include "analysis/findings/hot_spots.h"

#include "model/tally.h"

/* The outline gives an inlined function and its real copy one frame. */
static frame_id function_of(const struct tree *tree, const struct outline *outline,
			    const struct code_roles *roles, node_id node)
{
	node_id function = node_function(tree, roles->place[node] ? roles->place[node] : node);

	return outline->tree.nodes.items[outline->node_of[function]].frame;
}

/* The low half of the largest key whose high half is `function`. */
static frame_id largest_in(const struct tally *sorted, frame_id function)
{
	vector_each(entry, &sorted->entries)
		if (key_high(entry->key) == function)
			return key_low(entry->key);
	return 0;
}

hot_spot_list hot_spots_find(const struct result *result, const struct outline *functions,
			     const struct code_roles *roles, const double *by_node, size_t limit)
{
	const struct tree *tree = &result->tree;
	scoped(tally_release) struct tally sums = { 0 }, places = { 0 }, callers = { 0 };
	hot_spot_list spots = { 0 };

	for (node_id node = 1; node < tree->nodes.count; node++) {
		if (by_node[node] <= 0)
			continue;
		frame_id function = function_of(tree, functions, roles, node);
		node_id owner = roles->owner[node];
		tally_add(&sums, function, by_node[node]);
		if (owner == node_function(tree, node) || !owner)
			tally_add(&places,
				  map_pair(function, tree->nodes.items[roles->place[node]].frame),
				  by_node[node]);
		else
			tally_add(&callers, map_pair(function, tree->nodes.items[owner].frame),
				  by_node[node]);
	}
	tally_sort(&sums);
	tally_sort(&places);
	tally_sort(&callers);
	for (size_t i = 0; i < MIN(limit, sums.entries.count); i++) {
		const struct tally_entry *entry = &sums.entries.items[i];
		vector_push(&spots,
			    (struct hot_spot){ entry->key, largest_in(&places, entry->key),
					       largest_in(&callers, entry->key), entry->sum });
	}
	return spots;
}
