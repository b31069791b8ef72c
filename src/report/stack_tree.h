/* The stacks of many threads, merged into one tree whose rarest branches come first. */
#pragma once

#include "report/document.h"

struct stack_frame {
	const char *function;
	const char *place; /* "FILE:LINE", or else the binary's name; may be NULL */
};

typedef VECTOR(struct stack_frame) stack_frames;

struct stack_owner {
	uint32_t process; /* its rank or pid */
	uint32_t thread;  /* 0 for the main one */
	node_id node;
};

/* Start it with stack_tree_init(). */
struct stack_tree {
	struct tree tree; /* a frame's `file` is its place */
	VECTOR(struct stack_owner) owners;
};

void stack_tree_init(struct stack_tree *stacks);
void stack_tree_release(struct stack_tree *stacks);

/* `frames` are outermost first, and are copied. Recursion is folded. */
void stack_tree_add(struct stack_tree *stacks, uint32_t process, uint32_t thread,
		    const stack_frames *frames);

/* Adds the tree as a table. `noun` is what the processes are, such as "ranks"; NULL for just one.
 */
void stack_tree_show(struct stack_tree *stacks, struct document *document, const char *key,
		     const char *heading, const char *noun);
