#include "model/validate.h"

#include <math.h>
#include <string.h>

#include "model/tables.h"

static bool field_is_valid(const struct result *result, enum field_kind kind, const void *field)
{
	const struct string_pool *strings = &result->tree.strings;
	uint32_t id;

	memcpy(&id, field, sizeof id);
	switch (kind) {
	case FIELD_STRING:
		return !id || (id < strings->bytes.count && !strings->bytes.items[id - 1]);
	case FIELD_FRAME:
		return id < result->tree.frames.count;
	case FIELD_NODE:
		return id < result->tree.nodes.count;
	case FIELD_LOCATION:
		return id < result->locations.count;
	case FIELD_METRIC:
		return id < result->metrics.count;
	case FIELD_METRIC_OR_NONE:
		return id < result->metrics.count || id == METRIC_NONE;
	case FIELD_REAL:
		return fabs(*(const double *)field) < REAL_LIMIT;
	case FIELD_END:
		break;
	}
	return false;
}

static struct error *invalid(const char *table, size_t row)
{
	return error_new("row %zu of its table '%s' is invalid", row, table);
}

static struct error *validate_fields(const struct result *result, const struct result_table *table)
{
	struct table_rows rows = table_rows(result, table);

	for (size_t row = 0; table->fields->kind && row < rows.count; row++)
		for (const struct table_field *field = table->fields; field->kind; field++)
			if (!field_is_valid(result, field->kind,
					    rows.bytes + row * table->row_size + field->offset))
				return invalid(table->name, row);
	return NULL;
}

static struct error *validate_tree(const struct tree *tree)
{
	if (tree->strings.bytes.count && tree->strings.bytes.items[tree->strings.bytes.count - 1])
		return invalid("strings", tree->strings.bytes.count - 1);
	if (!tree->nodes.count || node_parent(tree, ROOT_NODE) || tree->nodes.items[0].frame ||
	    node_frame(tree, ROOT_NODE)->kind != FRAME_ROOT)
		return invalid("nodes", 0);
	for (frame_id id = 0; id < tree->frames.count; id++)
		if (tree->frames.items[id].kind >= FRAME_KIND_COUNT ||
		    tree->frames.items[id].paradigm >= PARADIGM_COUNT)
			return invalid("frames", id);
	for (node_id node = 1; node < tree->nodes.count; node++)
		if (node_parent(tree, node) >= node)
			return invalid("nodes", node);
	return NULL;
}

struct error *result_validate(const struct result *result)
{
	const struct location *locations = result->locations.items;

	for (const struct result_table *table = result_tables; *table->name; table++)
		TRY(validate_fields(result, table));
	TRY(validate_tree(&result->tree));
	for (metric_id id = 0; id < result->metrics.count; id++)
		if (result->metrics.items[id].unit >= UNIT_KIND_COUNT ||
		    id >= METRIC_NONE - BUILTIN_METRIC_COUNT)
			return invalid("metrics", id);
	for (location_id id = 1; id < result->locations.count; id++)
		if (locations[id].rank < locations[id - 1].rank)
			return invalid("locations", id);
	return NULL;
}
