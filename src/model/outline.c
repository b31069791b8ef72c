#include "model/outline.h"

#include <string.h>

static uint64_t origin_hash(const struct tree *tree, const struct frame *frame)
{
	const char *origin = basename(tree_text(tree, frame->file ? frame->file : frame->module));

	return hash_bytes(frame_is_inside_function(frame) ? frame->kind : 0, origin,
			  strlen(origin));
}

/* By frame: the one that stands for it and its equals. */
static frame_id *choose_representatives(const struct tree *tree, enum namesakes namesakes)
{
	scoped(map_release) struct map first_seen = { 0 };
	frame_id *representatives = allocate(tree->frames.count, sizeof *representatives);

	for (frame_id id = 1; id < tree->frames.count; id++) {
		const struct frame *frame = &tree->frames.items[id];
		uint64_t origin = namesakes == NAMESAKES_APART ? origin_hash(tree, frame) : 0;
		uint64_t *first = map_slot(&first_seen, frame->name, origin);
		if (!*first)
			*first = id;
		representatives[id] = *first;
	}
	return representatives;
}

static bool is_shown(const struct frame *frame, enum detail detail)
{
	if (frame->kind == FRAME_LINE)
		return detail == DETAIL_LINES;
	return frame->kind != FRAME_LOOP || detail != DETAIL_FUNCTIONS;
}

/* A node's first few children are in a list, which is far quicker than the tree's own map. */
enum {
	LISTED_CHILDREN = 16
};

struct kin {
	node_id first_child, sibling;
};

static node_id find_or_add_child(struct tree *tree, struct kin *kin, node_id parent, frame_id frame)
{
	node_id *link = &kin[parent].first_child;
	size_t listed = 0;

	for (; *link; link = &kin[*link].sibling, listed++)
		if (tree->nodes.items[*link].frame == frame)
			return *link;
	if (listed < LISTED_CHILDREN) {
		*link = tree->nodes.count;
	} else {
		uint64_t *known = map_slot(&tree->node_ids, parent, frame);
		if (*known)
			return *known;
		*known = tree->nodes.count;
	}
	vector_push(&tree->nodes, (struct node){ parent, frame });
	return tree->nodes.count - 1;
}

void outline_build(struct outline *outline, const struct tree *full, enum detail detail,
		   enum namesakes namesakes)
{
	scoped(free_pointer) frame_id *representatives = choose_representatives(full, namesakes);
	scoped(free_pointer) struct kin *kin = allocate(full->nodes.count, sizeof *kin);
	struct tree *tree = &outline->tree;

	*tree = (struct tree){ .strings = full->strings, .frames = full->frames };
	vector_extend(&tree->nodes, 1);
	outline->node_of = allocate(full->nodes.count, sizeof *outline->node_of);
	for (node_id node = 1; node < full->nodes.count; node++) {
		node_id parent = outline->node_of[node_parent(full, node)];
		if (node_frame(tree, parent)->kind == FRAME_LINE)
			parent = node_parent(tree, parent);
		outline->node_of[node] =
			is_shown(node_frame(full, node), detail)
				? find_or_add_child(tree, kin, parent,
						    representatives[full->nodes.items[node].frame])
				: parent;
	}
	map_release(&tree->node_ids);
}

void outline_release(struct outline *outline)
{
	vector_release(&outline->tree.nodes);
	free(take(&outline->node_of));
}

node_id *outermost_by_key(const struct tree *tree, const uint32_t *keys, size_t key_count)
{
	scoped(free_pointer) node_id *first_child = allocate(tree->nodes.count, sizeof(node_id));
	scoped(free_pointer) node_id *sibling = allocate(tree->nodes.count, sizeof(node_id));
	scoped(free_pointer) node_id *open = allocate(key_count, sizeof(node_id));
	node_id *outermost = allocate(tree->nodes.count, sizeof(node_id));

	for (node_id node = 1; node < tree->nodes.count; node++) {
		sibling[node] = first_child[node_parent(tree, node)];
		first_child[node_parent(tree, node)] = node;
	}
	for (node_id node = first_child[ROOT_NODE]; node;) {
		node_id *instance = &open[keys[node]];
		if (!*instance)
			*instance = node;
		outermost[node] = *instance;

		node_id next = first_child[node];
		for (; !next && node; node = node_parent(tree, node)) {
			if (outermost[node] == node)
				open[keys[node]] = 0;
			next = sibling[node];
		}
		node = next;
	}
	return outermost;
}

frame_id *frames_by_node(const struct tree *tree)
{
	frame_id *frames = allocate(tree->nodes.count, sizeof *frames);

	for (node_id node = 0; node < tree->nodes.count; node++)
		frames[node] = tree->nodes.items[node].frame;
	return frames;
}

void include_callees(const struct tree *tree, double *values)
{
	for (node_id node = tree->nodes.count - 1; node; node--)
		values[node_parent(tree, node)] += values[node];
}

double *inclusive_by_key(const struct tree *tree, const double *values, const uint32_t *keys,
			 size_t key_count)
{
	scoped(free_pointer) node_id *outermost = outermost_by_key(tree, keys, key_count);
	scoped(free_pointer) double *totals = allocate(tree->nodes.count, sizeof *totals);
	double *sums = allocate(key_count, sizeof *sums);

	memcpy(totals, values, tree->nodes.count * sizeof *totals);
	include_callees(tree, totals);
	for (node_id node = 1; node < tree->nodes.count; node++)
		if (outermost[node] == node)
			sums[keys[node]] += totals[node];
	return sums;
}

double *outline_sums(const struct outline *outline, const struct tree *full, const double *values)
{
	double *sums = allocate(outline->tree.nodes.count, sizeof *sums);

	for (node_id node = 0; node < full->nodes.count; node++)
		sums[outline->node_of[node]] += values[node];
	return sums;
}
