/* One call tree for several runs, whose programs may have been edited and rebuilt in between. */
#pragma once

#include "model/outline.h"
#include "model/result.h"

/*
 * Functions are the same if their names are. Loops, lines and regions are named by their line,
 * which an edit moves, so those of one function are paired in order by what else they share.
 */
struct union_tree {
	struct tree *tree;
	struct map functions; /* name -> frame */
	struct map families;  /* (function's frame, hash of a name less its line) -> index + 1 */
	VECTOR(struct landmark_list) landmarks;
};

/*
 * Adds an outline of `result`, and returns the union's node for each of the outline's. A frame
 * keeps the name that it has in the first run to bring it. The caller frees the array.
 */
node_id *union_tree_add(struct union_tree *all, const struct result *result,
			const struct outline *outline);

/* Leaves the tree itself. */
void union_tree_release(struct union_tree *all);
