#include "model/result.h"

#include "model/tables.h"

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

void result_add_builtin_metrics(struct result *result)
{
	struct tree *tree = &result->tree;

	for (size_t i = 0; i < BUILTIN_METRIC_COUNT; i++) {
		struct metric metric = { .included_in = builtin_metrics[i].included_in,
					 .unit = builtin_metrics[i].unit };
		metric.id = tree_string(tree, builtin_metrics[i].id);
		metric.words = tree_string(tree, builtin_metrics[i].words);
		metric.meaning = tree_string(tree, builtin_metrics[i].meaning);
		vector_push(&result->metrics, metric);
	}
}

void result_init(struct result *result)
{
	*result = (struct result){ 0 };
	tree_init(&result->tree);
	result_add_builtin_metrics(result);
}

void result_release(struct result *result)
{
	for (const struct result_table *table = result_tables; *table->name; table++)
		table_reset(result, table, 0);
	tree_release(&result->tree);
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

static bool is_sorted(const struct cell *cells, size_t count)
{
	for (size_t i = 1; i < count; i++)
		if (compare_cells(&cells[i - 1], &cells[i]) > 0)
			return false;
	return true;
}

void result_seal(struct result *result)
{
	struct cell *cells = result->cells.items;
	size_t kept = 0;

	if (!is_sorted(cells, result->cells.count))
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

static size_t first_cell_from(const struct result *result, metric_id metric)
{
	size_t low = 0, high = result->cells.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (result->cells.items[middle].metric < metric)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct cell_span result_cells(const struct result *result, metric_id metric)
{
	size_t first = first_cell_from(result, metric);
	size_t count = first_cell_from(result, metric + 1) - first;

	return (struct cell_span){ count ? result->cells.items + first : NULL, count };
}

double cells_advance_to(struct cell_span *cells, const struct cell *key)
{
	for (; cells->count; cells->items++, cells->count--) {
		const struct cell *cell = cells->items;
		if (cell->location == key->location && cell->node == key->node)
			return cell->value;
		if (cell->location == key->location ? cell->node > key->node
						    : cell->location > key->location)
			break;
	}
	return 0;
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
