#include "model/graft.h"

#include <string.h>

const struct result_table *result_table_at(size_t offset)
{
	const struct result_table *table = result_tables;

	while (table->offset != offset)
		table++;
	return table;
}

static string_id graft_string(const struct graft *graft, string_id text)
{
	return tree_string(&graft->into->tree, tree_text(&graft->from->tree, text));
}

void graft_row(const struct graft *graft, const struct result_table *table, void *row)
{
	for (const struct table_field *field = table->fields; field->kind; field++) {
		uint32_t *id = (uint32_t *)((uint8_t *)row + field->offset);
		if (field->kind == FIELD_STRING)
			*id = graft_string(graft, *id);
		else if (field->kind == FIELD_FRAME)
			*id = graft->frames[*id];
		else if (field->kind == FIELD_NODE)
			*id = graft->nodes[*id];
		else if (field->kind == FIELD_LOCATION)
			*id = graft->locations[*id];
		else if (field->kind == FIELD_METRIC ||
			 (field->kind == FIELD_METRIC_OR_NONE && *id != METRIC_NONE))
			*id = graft->metrics[*id];
	}
}

static void graft_metrics(struct graft *graft)
{
	struct result *into = graft->into;
	scoped(map_release) struct map known = { 0 };
	size_t first_new = into->metrics.count;

	for (metric_id id = 0; id < first_new; id++)
		*map_slot(&known, into->metrics.items[id].id, 0) = id + 1;
	vector_each(metric, &graft->from->metrics) {
		uint64_t *id = map_slot(&known, graft_string(graft, metric->id), 0);
		if (!*id) {
			vector_push(&into->metrics, *metric);
			*id = into->metrics.count;
		}
		graft->metrics[metric - graft->from->metrics.items] = *id - 1;
	}
	for (metric_id id = first_new; id < into->metrics.count; id++)
		graft_row(graft, RESULT_TABLE(metrics), &into->metrics.items[id]);
}

void graft_init(struct graft *graft, struct result *into, const struct result *from)
{
	const struct tree *tree = &from->tree;
	scoped(map_release) struct map places = { 0 };

	*graft = (struct graft){ into,
				 from,
				 allocate(tree->frames.count, sizeof(frame_id)),
				 allocate(tree->nodes.count, sizeof(node_id)),
				 allocate(from->metrics.count, sizeof(metric_id)),
				 allocate(from->locations.count, sizeof(location_id)) };
	for (frame_id id = 1; id < tree->frames.count; id++)
		graft->frames[id] = tree_copy_frame(&into->tree, tree, tree->frames.items[id]);
	for (node_id id = 1; id < tree->nodes.count; id++)
		graft->nodes[id] = tree_child(&into->tree, graft->nodes[node_parent(tree, id)],
					      graft->frames[tree->nodes.items[id].frame]);
	graft_metrics(graft);
	vector_each(location, &into->locations)
		*map_slot(&places, location->rank, location->thread) =
			location - into->locations.items;
	vector_each(location, &from->locations)
		graft->locations[location - from->locations.items] =
			*map_slot(&places, location->rank, location->thread);
}

void graft_release(struct graft *graft)
{
	free(graft->frames);
	free(graft->nodes);
	free(graft->metrics);
	free(graft->locations);
}
