/* The frames of OpenMP's constructs and of the calls in which threads wait for each other. */
#pragma once

#include "import/native/experiment.h"

bool is_openmp_runtime(const char *file_name);

static inline bool is_construct(uint32_t path_role)
{
	return path_role == PATH_PARALLEL || path_role == PATH_TASK;
}

/* Whether a path with this role names a construct, a wait or a signal. */
static inline bool is_about_threads(uint32_t path_role)
{
	return path_role >= PATH_PARALLEL && path_role <= PATH_HANDOVER + HANDOVER_TASK_READY;
}

/* Stands for any run of frames inside an OpenMP runtime. */
frame_id runtime_frame(struct tree *tree);

/* `place` is the path's name, and `line` the frame of the line where the construct's code starts.
 */
struct frame construct_frame(struct tree *tree, enum path_role role, const char *place,
			     struct frame line);

/*
 * Where a parallel region hangs that is opened at `site` and whose body is from `host`. A function
 * that ends with the directive may have left the stack by a jump, and is put back.
 */
node_id region_site(struct tree *tree, node_id site, frame_id host);

/*
 * The frame for code that runs right below `parent`. Clang does not say which instance of a
 * template a construct's body is from, so it takes the name of the one that holds the construct.
 */
frame_id body_frame(struct tree *tree, node_id parent, frame_id code);

enum paradigm paradigm_of_wait(enum path_role role);
enum call_role call_role_of_wait(enum path_role role);

/*
 * Where a task that is made at `site` hangs. If a task of the same function is running already, the
 * new one stands beside that, so that recursion does not deepen the tree.
 */
node_id task_site(struct tree *tree, node_id site);

/*
 * A wait for a condition or semaphore that nobody ends is a sleep, as an idle thread's is. Returns
 * the node for that, beside the wait's; 0 for other roles.
 */
node_id sleep_in(struct tree *tree, node_id wait, enum path_role role);

/* The nearest task above a node or, without one, the node's parent. */
node_id enclosing_task(const struct tree *tree, node_id node);
