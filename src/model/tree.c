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

frame_id tree_frame(struct tree *tree, struct frame frame)
{
	uint64_t hash = hash_bytes(0, &frame, sizeof frame) >> 1;

	for (uint64_t collisions = 0;; collisions++) {
		uint64_t *id = map_slot(&tree->frame_ids, hash, collisions);
		if (!*id) {
			*id = tree->frames.count;
			vector_push(&tree->frames, frame);
		}
		if (memcmp(&tree->frames.items[*id], &frame, sizeof frame) == 0)
			return *id;
	}
}

node_id tree_child(struct tree *tree, node_id parent, frame_id frame)
{
	uint64_t *id = map_slot(&tree->node_ids, parent, frame);

	if (!*id) {
		*id = tree->nodes.count;
		vector_push(&tree->nodes, (struct node){ parent, frame });
	}
	return *id;
}
