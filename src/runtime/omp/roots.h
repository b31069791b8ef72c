/* The call paths under which parallel regions and tasks hang. */
#pragma once

#include "runtime/omp/constructs.h"

/*
 * The root of a construct, with role PATH_PARALLEL or PATH_TASK, that the thread meets now. Inside
 * an instance of the same construct it is that one's, so recursion adds no paths. NULL without
 * memory.
 */
const struct path_root *root_for(struct thread *thread, struct construct construct,
				 enum path_role role);
