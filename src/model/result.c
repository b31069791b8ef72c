#include "model/result.h"

static const struct {
	const char *id, *words, *meaning;
	enum metric_unit unit;
	metric_id included_in;
} builtin_metrics[] = {
#define METRIC(symbol, id, unit, included_in, words, meaning) \
	{ id, words, meaning, UNIT_##unit, METRIC_##included_in },
#include "model/metrics.def"
#undef METRIC
};

void result_init(struct result *result)
{
	struct tree *tree = &result->tree;

	*result = (struct result){ 0 };
	tree_init(tree);
	for (size_t i = 0; i < BUILTIN_METRIC_COUNT; i++) {
		struct metric metric = { .included_in = builtin_metrics[i].included_in,
					 .unit = builtin_metrics[i].unit };
		metric.id = tree_string(tree, builtin_metrics[i].id);
		metric.words = tree_string(tree, builtin_metrics[i].words);
		metric.meaning = tree_string(tree, builtin_metrics[i].meaning);
		vector_push(&result->metrics, metric);
	}
}

void result_release(struct result *result)
{
	tree_release(&result->tree);
	vector_release(&result->metrics);
	vector_release(&result->locations);
	vector_release(&result->cells);
	vector_release(&result->wait_links);
	vector_release(&result->blames);
	vector_release(&result->traffic);
	vector_release(&result->warnings);
}

void result_add(struct result *result, metric_id metric, location_id location, node_id node,
		double value)
{
	if (value != 0)
		vector_push(&result->cells,
			    (struct cell){ metric, location, node, .value = value });
}

static int compare_cell_keys(const struct cell *a, const struct cell *b)
{
	if (a->metric != b->metric)
		return COMPARE(a->metric, b->metric);
	if (a->location != b->location)
		return COMPARE(a->location, b->location);
	return COMPARE(a->node, b->node);
}

/* The value breaks ties, so that sums do not depend on the order of adding. */
static int compare_cells(const void *left, const void *right)
{
	const struct cell *a = left, *b = right;
	int order = compare_cell_keys(a, b);

	return order ? order : COMPARE(a->value, b->value);
}

void result_seal(struct result *result)
{
	struct cell *cells = result->cells.items;
	size_t kept = 0;

	vector_sort(&result->cells, compare_cells);
	for (size_t i = 0; i < result->cells.count;) {
		struct cell sum = cells[i++];
		while (i < result->cells.count && !compare_cell_keys(&sum, &cells[i]))
			sum.value += cells[i++].value;
		if (sum.value != 0)
			cells[kept++] = sum;
	}
	result->cells.count = kept;
}

void result_warn(struct result *result, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	scoped(free_pointer) char *text = text_vformat(format, arguments);
	va_end(arguments);

	string_id sentence = tree_string(&result->tree, text);
	vector_each(known, &result->warnings)
		if (*known == sentence)
			return;
	vector_push(&result->warnings, sentence);
}
