#include "model/tree.h"

#include <string.h>

void tree_init(struct tree *tree)
{
	*tree = (struct tree){ 0 };
	vector_extend(&tree->frames, 1);
	vector_extend(&tree->nodes, 1);
}

void tree_release(struct tree *tree)
{
	string_pool_release(&tree->strings);
	vector_release(&tree->frames);
	vector_release(&tree->nodes);
	map_release(&tree->frame_ids);
	map_release(&tree->node_ids);
}

/* Where the id of an equal frame is, or belongs. */
static uint64_t *frame_slot(struct tree *tree, const struct frame *frame)
{
	uint64_t hash = hash_bytes(0, frame, sizeof *frame) >> 1;

	for (uint64_t collisions = 0;; collisions++) {
		uint64_t *id = map_slot(&tree->frame_ids, hash, collisions);
		if (!*id || memcmp(&tree->frames.items[*id], frame, sizeof *frame) == 0)
			return id;
	}
}

/* A tree that was read from a file gets its indexes only when it is added to. */
frame_id tree_frame(struct tree *tree, struct frame frame)
{
	if (!tree->frame_ids.count)
		for (frame_id id = 1; id < tree->frames.count; id++)
			*frame_slot(tree, &tree->frames.items[id]) = id;

	uint64_t *id = frame_slot(tree, &frame);
	if (!*id) {
		*id = tree->frames.count;
		vector_push(&tree->frames, frame);
	}
	return *id;
}

frame_id tree_copy_frame(struct tree *tree, const struct tree *from, struct frame frame)
{
	frame.name = tree_string(tree, tree_text(from, frame.name));
	frame.file = tree_string(tree, tree_text(from, frame.file));
	frame.module = tree_string(tree, tree_text(from, frame.module));
	return tree_frame(tree, frame);
}

node_id tree_child(struct tree *tree, node_id parent, frame_id frame)
{
	if (!tree->node_ids.count)
		for (node_id id = 1; id < tree->nodes.count; id++)
			*map_slot(&tree->node_ids, tree->nodes.items[id].parent,
				  tree->nodes.items[id].frame) = id;

	uint64_t *id = map_slot(&tree->node_ids, parent, frame);

	if (!*id) {
		*id = tree->nodes.count;
		vector_push(&tree->nodes, (struct node){ parent, frame });
	}
	return *id;
}
