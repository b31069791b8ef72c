#include "model/children.h"

#include <string.h>

#include "model/quantity.h"

bool node_awaits_child(const struct tree *tree, node_id node)
{
	static const char *const calls[] = { "system", "pclose", "wait", "waitpid",
					     "waitid", "wait3",	 "wait4" };
	const struct frame *frame = node_frame(tree, node_function(tree, node));

	for (size_t i = 0; frame->kind == FRAME_FUNCTION && i < COUNT_OF(calls); i++)
		if (strcmp(tree_text(tree, frame->name), calls[i]) == 0)
			return true;
	return false;
}

struct awaited_children awaited_children_of(const struct result *result,
					    const struct selection *selection)
{
	struct awaited_children awaited = { 0 };
	double lives = 0;

	vector_each(location, &result->locations)
		if (location->kind == LOCATION_CHILD_PROCESS &&
		    selection_has_location(selection, location - result->locations.items))
			lives += location->end - location->begin;
	if (lives <= 0 || selection->nodes)
		return awaited;

	scoped(free_pointer) double *off_cpu =
		quantity_by_node(result, quantity_derived(QUANTITY_OFF_CPU), selection);
	for (node_id node = 1; node < result->tree.nodes.count; node++)
		if (off_cpu[node] > 0 && node_awaits_child(&result->tree, node))
			awaited.seconds += off_cpu[node];
	awaited.repeated = MIN(awaited.seconds, lives);
	return awaited;
}
