/* Call paths and their values. The page only adds up: how nodes are grouped is decided here. */
#include "model/short_name.h"
#include "report/rows.h"
#include "view/resources.h"

static void pack_frame_texts(struct pack *pack, const char *name, const struct tree *tree,
			     size_t offset)
{
	scoped(vector_release) text_buffer texts = { 0 };

	vector_each(frame, &tree->frames)
		texts_add(&texts, tree_text(tree, *(const string_id *)((char *)frame + offset)));
	pack_texts(pack, name, &texts);
}

void pack_frames(struct pack *pack, const struct result *result, size_t index UNUSED)
{
	const struct tree *tree = &result->tree;
	scoped(vector_release) text_buffer briefs = { 0 };

	vector_each(frame, &tree->frames) {
		scoped(free_pointer) char *brief = spoken_name(tree_text(tree, frame->name));
		texts_add(&briefs, frame == tree->frames.items ? NO_CALL_PATH : brief);
	}
	pack_texts(pack, "brief", &briefs);
	pack_frame_texts(pack, "name", tree, offsetof(struct frame, name));
	pack_frame_texts(pack, "file", tree, offsetof(struct frame, file));
	pack_frame_texts(pack, "module", tree, offsetof(struct frame, module));
	PACK_MEMBER(pack, "line", &tree->frames, line);

	uint8_t *bytes = pack_bytes(pack, "kind", tree->frames.count);
	vector_each(frame, &tree->frames)
		*bytes++ = frame->kind;
	bytes = pack_bytes(pack, "paradigm", tree->frames.count);
	vector_each(frame, &tree->frames)
		*bytes++ = frame->paradigm;
	float *bits = pack_floats(pack, "vectorBits", tree->frames.count);
	vector_each(frame, &tree->frames)
		*bits++ = frame->vector_bits;
}

/* Each node's group, and whether it lies below another of that group, as in recursion. */
static void pack_groups(struct pack *pack, const struct tree *tree, const uint32_t *groups,
			size_t group_count)
{
	scoped(free_pointer) node_id *outermost = outermost_by_key(tree, groups, group_count);

	pack_id_array(pack, "group", groups, tree->nodes.count);

	uint8_t *nested = pack_bytes(pack, "nested", tree->nodes.count);
	for (node_id node = 0; node < tree->nodes.count; node++)
		nested[node] = outermost[node] != node;
}

void pack_tree(struct pack *pack, const struct result *result, size_t index)
{
	scoped(outline_release) struct outline outline;
	scoped(rows_release) struct rows flat;
	const struct tree *tree = &outline.tree;

	outline_build(&outline, &result->tree, index, NAMESAKES_APART);
	rows_init(&flat);
	scoped(free_pointer) row_id *flat_rows = rows_add_flat(&flat, tree);
	scoped(free_pointer) frame_id *frames = frames_by_node(tree);
	scoped(free_pointer) node_id *outermost =
		outermost_by_key(tree, frames, tree->frames.count);

	PACK_MEMBER(pack, "parent", &tree->nodes, parent);
	PACK_MEMBER(pack, "frame", &tree->nodes, frame);
	pack_id_array(pack, "nodeOf", outline.node_of, result->tree.nodes.count);
	pack_id_array(pack, "outermost", outermost, tree->nodes.count);
	pack_groups(pack, tree, flat_rows, flat.list.count);
	PACK_MEMBER(pack, "groupParent", &flat.list, parent);
	PACK_MEMBER(pack, "groupFrame", &flat.list, site.frame);
}

void pack_cells(struct pack *pack, const struct result *result, size_t index)
{
	struct quantity quantity = quantity_at(result, index);
	scoped(vector_release) cell_list cells =
		quantity_cells(result, &quantity, &(struct selection){ 0 });
	scoped(free_pointer) uint32_t *starts =
		allocate(result->locations.count + 1, sizeof *starts);
	float *values = pack_floats(pack, "value", cells.count);

	vector_each(cell, &cells) {
		starts[cell->location + 1]++;
		*values++ = cell->value;
	}
	for (location_id id = 0; id < result->locations.count; id++)
		starts[id + 1] += starts[id];
	pack_id_array(pack, "start", starts, result->locations.count + 1);
	PACK_MEMBER(pack, "node", &cells, node);
}

/* Each line that has text or a cost, after a line 0 that stands for none. */
struct lines {
	VECTOR(struct source_line) list;
	struct map ids;
};

static void lines_release(struct lines *lines)
{
	vector_release(&lines->list);
	map_release(&lines->ids);
}

static uint32_t line_id(struct lines *lines, struct source_line line)
{
	uint64_t *id = map_slot(&lines->ids, line.file, line.line);

	if (!*id) {
		*id = lines->list.count;
		vector_push(&lines->list, line);
	}
	return *id;
}

void pack_source(struct pack *pack, const struct result *result, size_t index UNUSED)
{
	const struct tree *tree = &result->tree;
	scoped(free_pointer) uint32_t *groups = allocate(tree->nodes.count, sizeof *groups);
	scoped(lines_release) struct lines lines = { 0 };
	scoped(vector_release) text_buffer files = { 0 }, texts = { 0 };

	vector_extend(&lines.list, 1);
	vector_each(line, &result->source_lines)
		line_id(&lines, *line);
	pack_value(pack, "withText", json_integer(lines.list.count));
	for (node_id node = 1; node < tree->nodes.count; node++) {
		const struct frame *frame = node_frame(tree, node);
		if (frame->kind == FRAME_LINE && frame->line)
			groups[node] =
				line_id(&lines, (struct source_line){ frame->file, frame->line });
	}
	vector_each(line, &lines.list) {
		texts_add(&files, tree_text(tree, line->file));
		texts_add(&texts, tree_text(tree, line->text));
	}
	pack_texts(pack, "file", &files);
	pack_texts(pack, "text", &texts);
	PACK_MEMBER(pack, "line", &lines.list, line);
	PACK_MEMBER(pack, "parent", &tree->nodes, parent);
	pack_groups(pack, tree, groups, lines.list.count);
}
