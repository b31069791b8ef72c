/*
 * The calling-context tree, at its finest detail. Between a function and its callee stand the
 * loops and the line that hold the call; a sample's path ends in them too:
 *
 *     main > loop at a.c:3 > a.c:4 > solve > loop at b.c:8 > b.c:9 > MPI_Send
 *
 * Coarser trees are made by leaving kinds of frame out.
 */
#pragma once

#include "base/string_pool.h"

typedef uint32_t frame_id;
typedef uint32_t node_id;

/* The marker above the tasks of a trace that does not say where they were created. */
#define TASKS_MARKER "TASKS"

/* Node 0 and frame 0: the nameless parent of all outermost frames. */
enum {
	ROOT_NODE = 0
};

/* The modules of frames inside the operating system, of Java methods and of Python functions. */
#define KERNEL_MODULE "[kernel]"
#define JAVA_MODULE "[java]"
#define PYTHON_MODULE "[python]"

/* The module of regions that a program names. */
#define REGION_MODULE "[region]"

/* Stored in results, so new values go last. */
enum frame_kind {
	FRAME_ROOT,
	FRAME_FUNCTION,
	FRAME_INLINED,
	FRAME_LOOP,   /* named "loop at FILE:LINE" or "loop at 0xOFFSET" */
	FRAME_LINE,   /* named "FILE:LINE" or, without debug information, "0xOFFSET" */
	FRAME_MARKER, /* no code: "<unwind failed: ...>", "THREADS" */
	FRAME_KIND_COUNT
};

/* Whose time a frame's own time is. Stored in results, so new values go last. */
enum paradigm {
	PARADIGM_USER,
	PARADIGM_MPI,
	PARADIGM_OPENMP,
	PARADIGM_PTHREAD,
	PARADIGM_GPU_CALL, /* on the host */
	PARADIGM_GPU_WORK, /* on the device */
	PARADIGM_TARRY,
	PARADIGM_COUNT
};

/* Frames that are equal in every field are one frame. */
struct frame {
	string_id name;
	string_id file;	      /* the source's path as the compiler had it */
	string_id module;     /* the binary's path */
	uint32_t line;	      /* for a function, of its declaration */
	uint8_t kind;	      /* enum frame_kind */
	uint8_t paradigm;     /* enum paradigm */
	uint16_t vector_bits; /* for a loop: width of its widest vectorised copy; 0 if none */
};

/* A parent's id is lower than its children's. */
struct node {
	node_id parent;
	frame_id frame;
};

struct tree {
	struct string_pool strings;
	VECTOR(struct frame) frames;
	VECTOR(struct node) nodes;
	struct map frame_ids, node_ids;
};

void tree_init(struct tree *tree);
void tree_release(struct tree *tree);

/* These find what exists and add what does not. */
frame_id tree_frame(struct tree *tree, struct frame frame);
node_id tree_child(struct tree *tree, node_id parent, frame_id frame);
/* As tree_frame(), for a frame whose strings are another tree's. */
frame_id tree_copy_frame(struct tree *tree, const struct tree *from, struct frame frame);

static inline string_id tree_string(struct tree *tree, const char *text)
{
	return string_pool_add(&tree->strings, text);
}

static inline const char *tree_text(const struct tree *tree, string_id id)
{
	return string_pool_text(&tree->strings, id);
}

static inline node_id node_parent(const struct tree *tree, node_id node)
{
	return tree->nodes.items[node].parent;
}

static inline const struct frame *node_frame(const struct tree *tree, node_id node)
{
	return &tree->frames.items[tree->nodes.items[node].frame];
}

static inline const char *node_name(const struct tree *tree, node_id node)
{
	return tree_text(tree, node_frame(tree, node)->name);
}

/* Loops and lines are parts of the function above them. */
static inline bool frame_is_inside_function(const struct frame *frame)
{
	return frame->kind == FRAME_LOOP || frame->kind == FRAME_LINE;
}

/* The function that a loop or line is in. Any other node is its own. */
static inline node_id node_function(const struct tree *tree, node_id node)
{
	while (frame_is_inside_function(node_frame(tree, node)))
		node = node_parent(tree, node);
	return node;
}

/* The deepest node that is at or above both. */
static inline node_id node_common_ancestor(const struct tree *tree, node_id a, node_id b)
{
	while (a != b)
		if (a > b)
			a = node_parent(tree, a);
		else
			b = node_parent(tree, b);
	return a;
}

/* What to call ROOT_NODE when it has a value of its own. */
#define NO_CALL_PATH "<no call path>"

/* The marker for a worker between two parallel regions. */
#define IDLE_MARKER "<idle OpenMP thread>"

/* How the names of OpenMP's constructs start. */
#define PARALLEL_PREFIX "omp parallel at "
#define TEAMS_PREFIX "omp teams at "
#define TASK_PREFIX "omp task at "

static inline bool frame_is_team_or_task(const struct tree *tree, const struct frame *frame)
{
	const char *name = tree_text(tree, frame->name);

	return __builtin_strncmp(name, PARALLEL_PREFIX, sizeof PARALLEL_PREFIX - 1) == 0 ||
	       __builtin_strncmp(name, TEAMS_PREFIX, sizeof TEAMS_PREFIX - 1) == 0 ||
	       __builtin_strncmp(name, TASK_PREFIX, sizeof TASK_PREFIX - 1) == 0;
}

/* The marker for time off the processor that has no call path of its own. */
#define OFF_CPU_MARKER "<off CPU>"

static inline bool frame_is_off_cpu(const struct tree *tree, const struct frame *frame)
{
	return frame->kind == FRAME_MARKER &&
	       __builtin_strcmp(tree_text(tree, frame->name), OFF_CPU_MARKER) == 0;
}
