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
 * By node: its outermost ancestor with the same frame, which is the node itself unless it
 * recurses. The caller frees the array.
 */
node_id *outline_outermost(const struct outline *outline);
