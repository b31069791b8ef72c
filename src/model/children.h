/* A process that waits for its child sleeps through time that the child accounts for again. */
#pragma once

#include "model/selection.h"

/* Whether the node lies in a call such as waitpid() or system(). */
bool node_awaits_child(const struct tree *tree, node_id node);

struct awaited_children {
	double seconds;	 /* off the CPU in such calls */
	double repeated; /* the part of that which selected children cover */
};

struct awaited_children awaited_children_of(const struct result *result,
					    const struct selection *selection);
