#include "report/path_text.h"

static void append_step(struct path_text *path, node_id node)
{
	const char *name = node_name(path->tree, node);

	if (path->steps.count)
		vector_push(&path->text, ';');
	size_t start = path->text.count;
	buffer_add_printable(&path->text, *name ? name : "?");
	for (size_t i = start; i < path->text.count; i++)
		if (path->text.items[i] == ';')
			path->text.items[i] = ':';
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
}
