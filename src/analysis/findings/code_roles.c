#include "analysis/findings/code_roles.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"

static const char *const runtime_libraries[] = {
	"libc.so*",	 "libc-[0-9]*",	    "libm.so*",	       "libm-[0-9]*", "libmvec*",
	"ld-*.so*",	 "ld64.so*",	    "*vdso*",	       "libpthread*", "librt.so*",
	"libstdc++.so*", "libc++.so*",	    "libgcc_s.so*",    "libgomp.so*", "libomp.so*",
	"libiomp5.so*",	 "libgfortran.so*", "libopen-pal.so*", "libmpi*.so*",
};

#define PYTHON_MODULES "@(python*([0-9.dmt])|libpython[0-9]*)"
/* It stands for a script whose own frames could not be read. */
#define PYTHON_LOOP "_PyEval_EvalFrameDefault"

bool frame_runs_python(const struct tree *tree, const struct frame *frame)
{
	return strcmp(tree_text(tree, frame->name), PYTHON_LOOP) == 0;
}

const char *frame_plain_name(const struct tree *tree, const struct frame *frame)
{
	return frame_runs_python(tree, frame) ? "Python code" : tree_text(tree, frame->name);
}

bool frame_is_python(const struct tree *tree, const struct frame *frame)
{
	return strcmp(tree_text(tree, frame->module), PYTHON_MODULE) == 0;
}

bool frame_is_library_source(const struct tree *tree, const struct frame *frame)
{
	const char *file = tree_text(tree, frame->file);

	if (frame_is_python(tree, frame))
		return strstr(file, "/lib/python") || starts_with(file, "<frozen ");
	return strstr(file, "/c++/") || starts_with(tree_text(tree, frame->name), "std::");
}

bool frame_is_kernel(const struct tree *tree, const struct frame *frame)
{
	return strcmp(tree_text(tree, frame->module), KERNEL_MODULE) == 0;
}

enum origin {
	ORIGIN_UNKNOWN,
	ORIGIN_PROGRAM,
	ORIGIN_RUNTIME,
	ORIGIN_PYTHON,
};

static enum origin origin_of(const struct tree *tree, const struct frame *frame)
{
	const char *module = basename(tree_text(tree, frame->module));

	if (fnmatch(PYTHON_MODULES, module, FNM_EXTMATCH) == 0)
		return ORIGIN_PYTHON;
	for (size_t i = 0; i < COUNT_OF(runtime_libraries); i++)
		if (fnmatch(runtime_libraries[i], module, 0) == 0)
			return ORIGIN_RUNTIME;
	return frame_is_kernel(tree, frame) ? ORIGIN_RUNTIME : ORIGIN_PROGRAM;
}

/* By frame. Many frames share few modules, so each module is looked at once. */
static uint8_t *find_origins(const struct tree *tree)
{
	scoped(map_release) struct map by_module = { 0 };
	uint8_t *origins = allocate(tree->frames.count, sizeof *origins);

	vector_each(frame, &tree->frames) {
		uint64_t *origin = map_slot(&by_module, 0, frame->module);
		if (*origin == ORIGIN_UNKNOWN)
			*origin = origin_of(tree, frame);
		origins[frame - tree->frames.items] = *origin;
	}
	return origins;
}

static bool is_own_code(const struct tree *tree, const struct frame *frame, enum origin origin)
{
	if (frame->paradigm != PARADIGM_USER ||
	    (frame->kind != FRAME_FUNCTION && frame->kind != FRAME_INLINED))
		return false;
	if (origin == ORIGIN_PYTHON)
		return frame_runs_python(tree, frame);
	return origin == ORIGIN_PROGRAM && strcmp(tree_text(tree, frame->name), "_start") != 0;
}

bool frame_is_unnamed(const struct tree *tree, const struct frame *frame)
{
	const char *name = tree_text(tree, frame->name);

	return frame->kind != FRAME_MARKER && !frame->line &&
	       (*name == '<' || strstr(name, " at 0x"));
}

bool frame_is_construct(const struct tree *tree, const struct frame *frame)
{
	const char *name = tree_text(tree, frame->name);

	return frame->paradigm == PARADIGM_USER &&
	       (starts_with(name, "omp ") || starts_with(name, "!$omp "));
}

static node_id place_of(const struct tree *tree, const node_id *places, node_id node,
			enum detail detail)
{
	enum frame_kind kind = node_frame(tree, node)->kind;
	/* Python's loops are not known, so its lines stand in for them. */
	enum detail line_detail =
		frame_is_python(tree, node_frame(tree, node)) ? DETAIL_LOOPS : DETAIL_LINES;

	if ((kind == FRAME_LOOP && detail != DETAIL_FUNCTIONS) ||
	    (kind == FRAME_LINE && detail >= line_detail))
		return node;
	return kind == FRAME_LINE || kind == FRAME_INLINED ? places[node_parent(tree, node)] : 0;
}

static node_id name_giver(const struct tree *tree, const struct code_roles *roles, node_id function)
{
	node_id caller = roles->named[node_parent(tree, function)];

	if (!roles->owner[node_parent(tree, caller)] ||
	    node_frame(tree, caller)->module != node_frame(tree, function)->module)
		return function;
	return frame_is_unnamed(tree, node_frame(tree, function)) &&
			       !frame_is_unnamed(tree, node_frame(tree, caller))
		       ? caller
		       : function;
}

void code_roles_find(struct code_roles *roles, const struct tree *tree, enum detail detail)
{
	scoped(free_pointer) uint8_t *origins = find_origins(tree);
	scoped(free_pointer) bool *own = allocate(tree->frames.count, sizeof *own);

	roles->owner = allocate(tree->nodes.count, sizeof(node_id));
	roles->named = allocate(tree->nodes.count, sizeof(node_id));
	roles->place = allocate(tree->nodes.count, sizeof(node_id));
	for (frame_id id = 0; id < tree->frames.count; id++)
		own[id] = is_own_code(tree, &tree->frames.items[id], origins[id]);
	for (node_id node = 1; node < tree->nodes.count; node++) {
		node_id parent = node_parent(tree, node);
		frame_id id = tree->nodes.items[node].frame;
		bool is_own = own[id];
		roles->owner[node] = is_own ? node : roles->owner[parent];
		roles->named[node] = is_own ? name_giver(tree, roles, node) : roles->named[parent];
		if (origins[id] != ORIGIN_PYTHON)
			roles->place[node] = place_of(tree, roles->place, node, detail);
	}
}

void code_roles_release(struct code_roles *roles)
{
	free(take(&roles->owner));
	free(take(&roles->named));
	free(take(&roles->place));
}
