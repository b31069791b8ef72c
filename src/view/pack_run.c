/* The run's facts, threads and metrics: what every view needs. */
#include "model/crowd.h"
#include "model/derived.h"
#include "model/tables.h"
#include "report/choose.h"
#include "report/view.h"
#include "view/resources.h"

static json_t *text_of(const struct result *result, string_id text)
{
	return printable_json(tree_text(&result->tree, text));
}

static json_t *locations_of(const struct result *result, const struct selection *awake)
{
	json_t *list = json_array();

	vector_each(location, &result->locations) {
		json_int_t rank = location->rank, thread = location->thread;
		json_array_append_new(
			list, json_pack("{sIsIsfsfsbsbsoso}", "rank", rank, "thread", thread,
					"begin", location->begin, "end", location->end, "device",
					location->kind == LOCATION_DEVICE_STREAM, "dormant",
					!selection_has_location(awake, json_array_size(list)),
					"label", text_of(result, location->label), "host",
					text_of(result, location->host)));
	}
	return list;
}

/* In the metric tree a sum stands above what it adds up, and the parts of time below time. */
static size_t parent_of(const struct result *result, size_t index)
{
	size_t first_sum = result->metrics.count;

	if (index >= first_sum)
		return index - first_sum < PARTS_OF_TIME ? time_metric_of(result) : METRIC_NONE;
	if (metric_is_outermost(result, index, UNIT_WAIT))
		return first_sum + QUANTITY_WAITING;
	if (metric_is_outermost(result, index, UNIT_DELAY))
		return first_sum + QUANTITY_DELAY;
	return result->metrics.items[index].included_in;
}

static json_t *metric_of(const struct result *result, size_t index, const struct selection *awake)
{
	struct quantity quantity = quantity_at(result, index);

	return json_pack(
		"{sisisososososbsf}", "index", (int)index, "parent", (int)parent_of(result, index),
		"id", printable_json(quantity.id), "words", printable_json(quantity.words),
		"meaning", printable_json(quantity.meaning), "unit",
		column_kind_json(column_kind_of(quantity.unit)), "sum",
		quantity.metric == METRIC_NONE, "total", quantity_total(result, quantity, awake));
}

static json_t *metrics_of(const struct result *result, const struct selection *awake)
{
	json_t *list = json_array();

	for (size_t i = 0; i < quantity_count(result); i++)
		if (quantity_is_shown(result, i))
			json_array_append_new(list, metric_of(result, i, awake));
	return list;
}

static json_t *formula_of(const struct formula *formula, double total)
{
	const struct definition *definition = &formula->definition;
	json_t *steps = json_array();

	vector_each(step, &formula->steps)
		json_array_append_new(
			steps, json_pack("[s#f]", &step->operation, 1,
					 step->operation == 'c' ? step->constant : step->operand));
	return json_pack("{sosososbsfso}", "id", printable_json(definition->id), "text",
			 printable_json(definition->text), "meaning",
			 printable_json(definition->meaning), "own", formula->is_own, "total",
			 total, "steps", steps);
}

/* Those that lack an operand or a value are left out. */
static json_t *formulas_of(const struct result *result, const struct selection *awake)
{
	scoped(derived_release) struct derived_metrics derived;
	json_t *list = json_array();

	error_free(derived_open(&derived, result));
	vector_each(formula, &derived.list) {
		double total = derived_total(result, formula, awake);
		if (isfinite(total) && (formula->is_own || !derived_is_alias(formula)))
			json_array_append_new(list, formula_of(formula, total));
	}
	return list;
}

static json_t *document_names(void)
{
	json_t *names = json_object();

	for (size_t i = 0; view_name(i); i++)
		if (view_is_document(i))
			json_object_set_new(names, view_name(i), json_string(view_help(i)));
	return names;
}

static json_t *row_counts(const struct result *result)
{
	json_t *counts = json_object();

	for (const struct result_table *table = result_tables; *table->name; table++)
		json_object_set_new(counts, table->name,
				    json_integer(table_rows(result, table).count));
	return counts;
}

static bool has_lines(const struct tree *tree)
{
	for (node_id node = 1; node < tree->nodes.count; node++)
		if (node_frame(tree, node)->kind == FRAME_LINE && node_frame(tree, node)->line)
			return true;
	return false;
}

void pack_run(struct pack *pack, const struct result *result, size_t index UNUSED)
{
	scoped(selection_release) struct selection awake = { 0 };

	deselect_dormant_threads(result, &awake);
	pack_value(pack, "command", text_of(result, result->facts.command));
	pack_value(pack, "source", text_of(result, result->facts.source));
	pack_value(pack, "usualMetric", printable_json(default_quantity(result, "time").id));
	pack_value(pack, "hasLines", json_boolean(has_lines(&result->tree)));
	pack_value(pack, "wall", json_real(result->facts.wall_seconds));
	pack_value(pack, "locations", locations_of(result, &awake));
	pack_value(pack, "metrics", metrics_of(result, &awake));
	pack_value(pack, "formulas", formulas_of(result, &awake));
	pack_value(pack, "wallOperand", json_integer(quantity_count(result)));
	pack_value(pack, "documents", document_names());
	pack_value(pack, "rows", row_counts(result));
}
