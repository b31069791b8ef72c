#include "report/formats/path_text.h"

/* A name stands in many paths, so it is made printable once. */
static struct name_span printable_name(struct path_text *path, frame_id frame)
{
	vector_extend(&path->spans, frame + 1);
	if (path->spans.items[frame].size)
		return path->spans.items[frame];

	const char *name = tree_text(path->tree, path->tree->frames.items[frame].name);
	size_t start = path->names.count;
	buffer_add_printable(&path->names, *name ? name : "?");
	for (size_t i = start; i < path->names.count; i++)
		if (path->names.items[i] == ';')
			path->names.items[i] = ':';
	return path->spans.items[frame] = (struct name_span){ start, path->names.count - start };
}

static void append_step(struct path_text *path, node_id node)
{
	struct name_span name = printable_name(path, path->tree->nodes.items[node].frame);

	if (path->steps.count)
		vector_push(&path->text, ';');
	buffer_add(&path->text, path->names.items + name.start, name.size);
	vector_push(&path->steps, (struct path_step){ node, path->text.count });
}

const char *path_text_of(struct path_text *path, node_id node)
{
	struct path_step last;

	if (node == ROOT_NODE)
		return NO_CALL_PATH;
	/* Ids fall towards the root, so the higher of two nodes is not their common ancestor. */
	for (;;) {
		last = path->steps.count ? path->steps.items[path->steps.count - 1]
					 : (struct path_step){ 0 };
		if (last.node == node)
			break;
		if (last.node > node) {
			path->steps.count--;
		} else {
			vector_push(&path->missing, node);
			node = node_parent(path->tree, node);
		}
	}
	path->text.count = last.end;
	while (path->missing.count)
		append_step(path, path->missing.items[--path->missing.count]);
	return buffer_text(&path->text);
}

void path_text_release(struct path_text *path)
{
	vector_release(&path->text);
	vector_release(&path->steps);
	vector_release(&path->missing);
	vector_release(&path->names);
	vector_release(&path->spans);
}
