/* Which code in a call path is worth naming to its author. */
#pragma once

#include "model/outline.h"

bool frame_is_kernel(const struct tree *tree, const struct frame *frame);

/* Not MPI, a marker, the kernel, or part of the C, C++ or Fortran runtime. */
bool frame_is_own_code(const struct tree *tree, const struct frame *frame);

/* A parallel region, a task, or a construct in them, which is named after its line. */
bool frame_is_construct(const struct tree *tree, const struct frame *frame);

/* Arrays by node of the full tree. 0 stands for none. */
struct code_roles {
	node_id *owner; /* the nearest function of own code, perhaps the node itself */
	node_id *place; /* the loop or line that holds the node, looking through inlined calls */
};

void code_roles_find(struct code_roles *roles, const struct tree *tree, enum detail detail);
void code_roles_release(struct code_roles *roles);
