#include "analysis/findings/hot_spots.h"

#include "model/tally.h"

/* Not MPI or a marker, which are worth a row of their own. */
static bool is_runtime_code(const struct tree *tree, const struct code_roles *roles,
			    node_id function)
{
	const struct frame *frame = node_frame(tree, function);

	return function && roles->owner[function] != function && frame->paradigm == PARADIGM_USER &&
	       frame->kind != FRAME_MARKER;
}

/* The function that a node's value counts for. */
static node_id answering_function(const struct tree *tree, const struct code_roles *roles,
				  node_id node)
{
	node_id function = node_function(tree, roles->place[node] ?: node);
	node_id owner = roles->owner[function];

	if (is_runtime_code(tree, roles, function) &&
	    frame_runs_python(tree, node_frame(tree, owner)) &&
	    node_frame(tree, function)->module == node_frame(tree, owner)->module)
		return owner;
	while (is_runtime_code(tree, roles, function)) {
		node_id caller = node_function(tree, node_parent(tree, function));
		bool serves_caller =
			roles->owner[caller] || frame_is_kernel(tree, node_frame(tree, function));
		if (!serves_caller || !is_runtime_code(tree, roles, caller))
			break;
		function = caller;
	}
	return function;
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
	scoped(tally_release) struct tally sums = { 0 }, places = { 0 }, callers = { 0 },
					   kernel = { 0 };
	hot_spot_list spots = { 0 };

	for (node_id node = 1; node < tree->nodes.count; node++) {
		double value = by_node[node];
		if (value <= 0)
			continue;
		node_id answering = answering_function(tree, roles, node);
		/* The outline gives an inlined function and its real copy one frame. */
		frame_id function =
			functions->tree.nodes.items[functions->node_of[answering]].frame;
		node_id named = roles->named[node];
		tally_add(&sums, function, value);
		if (frame_is_kernel(tree, node_frame(tree, node)))
			tally_add(&kernel, function, value);
		if (!named || named == answering || named == node_function(tree, node))
			tally_add(&places,
				  map_pair(function, tree->nodes.items[roles->place[node]].frame),
				  value);
		else
			tally_add(&callers, map_pair(function, tree->nodes.items[named].frame),
				  value);
	}
	tally_sort(&sums);
	tally_sort(&places);
	tally_sort(&callers);
	for (size_t i = 0; i < MIN(limit, sums.entries.count); i++) {
		const struct tally_entry *entry = &sums.entries.items[i];
		vector_push(&spots, (struct hot_spot){ entry->key, largest_in(&places, entry->key),
						       largest_in(&callers, entry->key), entry->sum,
						       tally_of(&kernel, entry->key) });
	}
	return spots;
}
