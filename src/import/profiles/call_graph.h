/*
 * Turns counts of calls between functions into call paths, by gprof's assumption that all calls of
 * a function cost the same.
 */
#pragma once

#include "model/tree.h"

/* The part of a function's calls that came by one path. */
struct instance {
	node_id node;
	double share;
};

struct call {
	frame_id caller, callee;
	double count;
};

struct callee {
	size_t first, count; /* in `instances` */
	double calls;
};

/* All zero is empty. */
struct call_graph {
	VECTOR(struct call) calls;
	struct map positions;		 /* caller, callee -> position + 1 */
	VECTOR(struct callee) functions; /* by frame */
	VECTOR(struct instance) instances;
};

/* Every function that is to get a path must be named once. `caller` is 0 if it is not known. */
void call_graph_add(struct call_graph *graph, frame_id caller, frame_id callee, double count);

/*
 * Gives each function instances whose shares add up to 1. Recursion is folded into the outer call,
 * and a function with very many paths has its smallest ones joined below "<other callers>".
 */
void call_graph_unfold(struct call_graph *graph, struct tree *tree);
void call_graph_release(struct call_graph *graph);
