/* The calling-context tree at a chosen detail, with the call paths that then coincide merged. */
#pragma once

#include "model/tree.h"

enum detail {
	DETAIL_FUNCTIONS,
	DETAIL_LOOPS,
	DETAIL_LINES, /* loops too; a line is always a leaf */
};

/* Either way, an inlined function and its real copy are one frame. */
enum namesakes {
	NAMESAKES_APART, /* unless they share a source file or, lacking one, a binary */
	NAMESAKES_MERGED /* so that the names alone identify a call path */
};

struct outline {
	struct tree tree; /* borrows the full tree's strings and frames: add nothing to it */
	node_id *node_of; /* by node of the full tree */
};

void outline_build(struct outline *outline, const struct tree *full, enum detail detail,
		   enum namesakes namesakes);
void outline_release(struct outline *outline);

/*
 * Sums `values` over each node's subtree, and those sums by the nodes' keys. A node below another
 * with the same key adds nothing, so recursion counts once. The caller frees the sums.
 */
double *inclusive_by_key(const struct tree *tree, const double *values, const uint32_t *keys,
			 size_t key_count);

/* By node: its outermost ancestor with the same key, or itself. The caller frees the array. */
node_id *outermost_by_key(const struct tree *tree, const uint32_t *keys, size_t key_count);

/* By node: its frame, as keys for the above. The caller frees the array. */
frame_id *frames_by_node(const struct tree *tree);

/* Turns values that leave callees out into ones that include them. */
void include_callees(const struct tree *tree, double *values);

/* Sums values by node of the full tree into ones by node of the outline. The caller frees them. */
double *outline_sums(const struct outline *outline, const struct tree *full, const double *values);
