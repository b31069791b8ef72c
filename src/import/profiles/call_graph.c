#include "import/profiles/call_graph.h"

enum {
	/* Beyond one for each caller. The number of all paths can be exponential. */
	PATHS_PER_FUNCTION = 32
};

void call_graph_add(struct call_graph *graph, frame_id caller, frame_id callee, double count)
{
	uint64_t *position = map_slot(&graph->positions, caller, callee);

	vector_extend(&graph->functions, MAX(caller, callee) + 1ull);
	graph->functions.items[callee].calls += count;
	if (!*position) {
		vector_push(&graph->calls, (struct call){ caller, callee });
		*position = graph->calls.count;
	}
	graph->calls.items[*position - 1].count += count;
}

/* The calls of each function, as lists through `next`. Positions count from 1. */
struct lists {
	size_t *first, *next;
};

static struct lists lists_by(const struct call_graph *graph, bool by_caller)
{
	struct lists lists = { allocate(graph->functions.count, sizeof(size_t)),
			       allocate(graph->calls.count + 1, sizeof(size_t)) };

	for (size_t position = graph->calls.count; position; position--) {
		const struct call *call = &graph->calls.items[position - 1];
		size_t *first = &lists.first[by_caller ? call->caller : call->callee];
		lists.next[position] = *first;
		*first = position;
	}
	return lists;
}

static void lists_release(struct lists *lists)
{
	free(lists->first);
	free(lists->next);
}

typedef VECTOR(frame_id) frame_list;

static void search_from(const struct call_graph *graph, struct lists *unvisited, bool *seen,
			frame_id start, frame_list *finished)
{
	scoped(vector_release) frame_list open = { 0 };

	seen[start] = true;
	for (vector_push(&open, start); open.count;) {
		size_t *position = &unvisited->first[open.items[open.count - 1]];
		if (!*position) {
			vector_push(finished, open.items[--open.count]);
			continue;
		}
		frame_id callee = graph->calls.items[*position - 1].callee;
		*position = unvisited->next[*position];
		if (!seen[callee])
			vector_push(&open, callee);
		seen[callee] = true;
	}
}

/* Callees before their callers, but for the calls that close a cycle. */
static frame_list order_functions(const struct call_graph *graph)
{
	scoped(lists_release) struct lists unvisited = lists_by(graph, true);
	scoped(free_pointer) bool *seen = allocate(graph->functions.count, sizeof *seen);
	frame_list finished = { 0 };

	/* A cycle is best entered from outside, so functions that nothing calls go first. */
	for (int any = 0; any <= 1; any++)
		vector_each(call, &graph->calls) {
			frame_id start = call->caller ? call->caller : call->callee;
			if (!seen[start] && (any || graph->functions.items[start].calls == 0))
				search_from(graph, &unvisited, seen, start, &finished);
		}
	return finished;
}

static int compare_shares(const void *left, const void *right)
{
	const struct instance *a = left, *b = right;

	return a->share != b->share ? COMPARE(b->share, a->share) : COMPARE(a->node, b->node);
}

static void place_function(struct call_graph *graph, struct tree *tree,
			   const struct lists *incoming, frame_id function)
{
	scoped(vector_release) VECTOR(struct instance) callers = { 0 }; /* their shares are calls */
	size_t limit = PATHS_PER_FUNCTION;
	double all = 0;

	for (size_t at = incoming->first[function]; at; at = incoming->next[at], limit++) {
		const struct call *call = &graph->calls.items[at - 1];
		const struct callee *caller = &graph->functions.items[call->caller];
		if (!call->caller && call->count > 0)
			vector_push(&callers, (struct instance){ ROOT_NODE, call->count });
		for (size_t i = 0; i < MIN(caller->count, PATHS_PER_FUNCTION); i++) {
			struct instance path = graph->instances.items[caller->first + i];
			vector_push(&callers,
				    (struct instance){ path.node, path.share * call->count });
		}
		all += caller->count || !call->caller ? call->count : 0;
	}
	if (all == 0) {
		vector_push(&callers, (struct instance){ ROOT_NODE, 1 });
		all = 1;
	}
	vector_sort(&callers, compare_shares);
	callers.count = MIN(callers.count, limit);

	struct callee *callee = &graph->functions.items[function];
	double rest = all;
	callee->first = graph->instances.count;
	vector_each(caller, &callers) {
		vector_push(&graph->instances,
			    (struct instance){ tree_child(tree, caller->node, function),
					       caller->share / all });
		rest -= caller->share;
	}
	if (rest > 1e-9 * all) {
		struct frame marker = { tree_string(tree, "<other callers>"),
					.kind = FRAME_MARKER };
		node_id others = tree_child(tree, ROOT_NODE, tree_frame(tree, marker));
		vector_push(&graph->instances,
			    (struct instance){ tree_child(tree, others, function), rest / all });
	}
	callee->count = graph->instances.count - callee->first;
}

void call_graph_unfold(struct call_graph *graph, struct tree *tree)
{
	scoped(lists_release) struct lists incoming = lists_by(graph, false);
	scoped(vector_release) frame_list order = order_functions(graph);

	while (order.count)
		place_function(graph, tree, &incoming, order.items[--order.count]);
}

void call_graph_release(struct call_graph *graph)
{
	vector_release(&graph->calls);
	map_release(&graph->positions);
	vector_release(&graph->functions);
	vector_release(&graph->instances);
}
