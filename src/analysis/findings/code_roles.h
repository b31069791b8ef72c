/* Which code in a call path is worth naming to its author. */
#pragma once

#include "model/outline.h"

bool frame_is_kernel(const struct tree *tree, const struct frame *frame);

/* The function of Python's interpreter that stands for the script, whose own are not seen. */
bool frame_runs_python(const struct tree *tree, const struct frame *frame);

/* The frame's name, or "Python code". */
const char *frame_plain_name(const struct tree *tree, const struct frame *frame);

/* Code that goes by its address for lack of a symbol or line, like "<app+0x1a40>". */
bool frame_is_unnamed(const struct tree *tree, const struct frame *frame);

/* A parallel region, a task, or a construct in them, which is named after its line. */
bool frame_is_construct(const struct tree *tree, const struct frame *frame);

/*
 * Arrays by node of the full tree. 0 stands for none. Own code is not MPI, a marker, the kernel, or
 * part of the runtime of C, C++, Fortran or Python.
 */
struct code_roles {
	node_id *owner; /* the nearest function of own code, perhaps the node itself */
	/*
	 * The same, but unnamed code stands for the named function of its binary that calls it, if
	 * there is one beside `main`.
	 */
	node_id *named;
	node_id *place; /* the loop or line that holds the node, looking through inlined calls */
};

void code_roles_find(struct code_roles *roles, const struct tree *tree, enum detail detail);
void code_roles_release(struct code_roles *roles);

bool frame_is_python(const struct tree *tree, const struct frame *frame);

/* Of C++'s standard headers or Python's installed modules, which look like the program's own. */
bool frame_is_library_source(const struct tree *tree, const struct frame *frame);
