#include "analysis/findings/code_roles.h"

#include <fnmatch.h>
#include <string.h>

static const char *const runtime_libraries[] = {
	"libc.so*",	 "libc-[0-9]*",	    "libm.so*",	       "libm-[0-9]*", "libmvec*",
	"ld-*.so*",	 "ld64.so*",	    "*vdso*",	       "libpthread*", "librt.so*",
	"libstdc++.so*", "libc++.so*",	    "libgcc_s.so*",    "libgomp.so*", "libomp.so*",
	"libiomp5.so*",	 "libgfortran.so*", "libopen-pal.so*", "libmpi*.so*",
};

bool frame_is_kernel(const struct tree *tree, const struct frame *frame)
{
	return strcmp(tree_text(tree, frame->module), KERNEL_MODULE) == 0;
}

bool frame_is_own_code(const struct tree *tree, const struct frame *frame)
{
	const char *module = basename(tree_text(tree, frame->module));
	const char *name = tree_text(tree, frame->name);

	if (frame->paradigm != PARADIGM_USER || strcmp(name, "_start") == 0 ||
	    frame_is_kernel(tree, frame) ||
	    (frame->kind != FRAME_FUNCTION && frame->kind != FRAME_INLINED))
		return false;
	for (size_t i = 0; i < COUNT_OF(runtime_libraries); i++)
		if (fnmatch(runtime_libraries[i], module, 0) == 0)
			return false;
	return true;
}

bool frame_is_construct(const struct tree *tree, const struct frame *frame)
{
	const char *name = tree_text(tree, frame->name);

	return frame->paradigm == PARADIGM_USER && (!strncmp(name, "omp ", strlen("omp ")) ||
						    !strncmp(name, "!$omp ", strlen("!$omp ")));
}

static node_id place_of(const struct tree *tree, const node_id *places, node_id node,
			enum detail detail)
{
	enum frame_kind kind = node_frame(tree, node)->kind;

	if ((kind == FRAME_LOOP && detail != DETAIL_FUNCTIONS) ||
	    (kind == FRAME_LINE && detail == DETAIL_LINES))
		return node;
	return kind == FRAME_LINE || kind == FRAME_INLINED ? places[node_parent(tree, node)] : 0;
}

void code_roles_find(struct code_roles *roles, const struct tree *tree, enum detail detail)
{
	scoped(free_pointer) bool *own = allocate(tree->frames.count, sizeof *own);

	roles->owner = allocate(tree->nodes.count, sizeof(node_id));
	roles->place = allocate(tree->nodes.count, sizeof(node_id));
	for (frame_id id = 0; id < tree->frames.count; id++)
		own[id] = frame_is_own_code(tree, &tree->frames.items[id]);
	for (node_id node = 1; node < tree->nodes.count; node++) {
		roles->owner[node] = own[tree->nodes.items[node].frame]
					     ? node
					     : roles->owner[node_parent(tree, node)];
		roles->place[node] = place_of(tree, roles->place, node, detail);
	}
}

void code_roles_release(struct code_roles *roles)
{
	free(take(&roles->owner));
	free(take(&roles->place));
}
