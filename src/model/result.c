#include "model/result.h"

#include "model/tables.h"

static const struct {
	const char *id, *words, *meaning;
	enum metric_unit unit;
	metric_id included_in;
} builtin_metrics[] = {
#define METRIC(symbol, id, unit, included_in, words, meaning) \
	{ id, words, meaning, UNIT_##unit, METRIC_##included_in },
#include "base/bisect.h"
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

/* Sums are made in this order, so that they do not depend on the order of adding. */
static int compare_values(const void *left, const void *right)
{
	const struct cell *a = left, *b = right;

	return COMPARE(a->value, b->value);
}

static bool is_sorted(const struct cell *cells, size_t count)
{
	for (size_t i = 1; i < count; i++)
		if (compare_cell_keys(&cells[i - 1], &cells[i]) > 0)
			return false;
	return true;
}

static uint32_t key_at(const struct cell *cell, size_t offset)
{
	return *(const uint32_t *)((const char *)cell + offset);
}

/* A stable counting sort by the field at `offset`. Returns false if they were in that order. */
static bool sort_by_field(const struct cell *from, struct cell *to, size_t count, size_t offset)
{
	uint32_t largest = 0;
	bool ordered = true;

	for (size_t i = 0; i < count; i++) {
		ordered &= key_at(&from[i], offset) >= largest;
		largest = MAX(largest, key_at(&from[i], offset));
	}
	if (ordered)
		return false;

	scoped(free_pointer) size_t *next = allocate(largest + 2ull, sizeof *next);
	for (size_t i = 0; i < count; i++)
		next[key_at(&from[i], offset) + 1ull]++;
	for (size_t key = 0; key < largest; key++)
		next[key + 1] += next[key];
	for (size_t i = 0; i < count; i++)
		to[next[key_at(&from[i], offset)]++] = from[i];
	return true;
}

static void sort_cells(struct result *result)
{
	static const size_t fields[] = { offsetof(struct cell, node),
					 offsetof(struct cell, location),
					 offsetof(struct cell, metric) };
	size_t count = result->cells.count;
	scoped(free_pointer) struct cell *spare = reallocate(NULL, count, sizeof *spare);

	result->cells.capacity = count;
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		if (sort_by_field(result->cells.items, spare, count, fields[i])) {
			struct cell *sorted = spare;
			spare = result->cells.items;
			result->cells.items = sorted;
		}
}

void result_seal(struct result *result)
{
	size_t kept = 0;

	if (!is_sorted(result->cells.items, result->cells.count))
		sort_cells(result);

	struct cell *cells = result->cells.items;
	for (size_t i = 0; i < result->cells.count;) {
		size_t end = i + 1;
		while (end < result->cells.count && !compare_cell_keys(&cells[i], &cells[end]))
			end++;
		if (end - i > 2)
			qsort(cells + i, end - i, sizeof *cells, compare_values);

		struct cell sum = cells[i];
		while (++i < end)
			sum.value = unit_combine(result->metrics.items[sum.metric].unit, sum.value,
						 cells[i].value);
		if (sum.value != 0)
			cells[kept++] = sum;
	}
	result->cells.count = kept;
}

static size_t first_cell_from(const struct result *result, metric_id metric)
{
	return bisect(i, 0, result->cells.count, result->cells.items[i].metric < metric);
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
