#include "view/comparison_page.h"

#include "view/page.h"

static metric_id add_metric(struct comparison *comparison, const char *id, const char *meaning)
{
	const struct quantity *quantity = &comparison->runs->quantity;
	struct result *result = &comparison->result;
	scoped(free_pointer) char *sentence = text_format("The %s %s.", quantity->words, meaning);
	string_id name = tree_string(&result->tree, id);

	vector_push(
		&result->metrics,
		(struct metric){ name, name, tree_string(&result->tree, sentence), METRIC_NONE,
				 unit_is_time(quantity->unit) ? UNIT_SECONDS : quantity->unit });
	return result->metrics.count - 1;
}

static void add_cells(struct comparison *comparison)
{
	struct result *result = &comparison->result;
	metric_id amount = add_metric(comparison, "change", "that was gained or lost");
	metric_id before = add_metric(comparison, "before", "of the first side");
	metric_id after = add_metric(comparison, "after", "of the last side");

	vector_extend(&result->locations, 1);
	for (node_id node = 0; node < result->tree.nodes.count; node++) {
		struct change change =
			change_of(comparison, values_at(comparison, comparison->values, node),
				  last_side(comparison));
		result_add(result, amount, 0, node, change_amount(change));
		result_add(result, before, 0, node, change.before);
		result_add(result, after, 0, node, change.after);
	}
	result_seal(result);
}

static void add_facts(struct comparison *comparison)
{
	struct result *result = &comparison->result;
	scoped(free_pointer) char *title =
		text_format("%s → %s", comparison->sides.items[0].first->name,
			    comparison->sides.items[last_side(comparison)].first->name);

	result->facts.command = tree_string(&result->tree, title);
	result->facts.source = tree_string(&result->tree, "tarry diff");
}

struct error *comparison_page_write(struct comparison *comparison,
				    const struct diff_request *request, const char *path)
{
	scoped(document_release) struct document summary = { 0 };
	struct diff_request for_page = *request;

	add_cells(comparison);
	add_facts(comparison);
	TRY(request_set_format(&for_page.shared, "text"));
	TRY(diff_set_view(&for_page, "summary"));
	diff_describe(comparison, &for_page, &summary);
	return page_write(&comparison->result, &summary, path);
}
