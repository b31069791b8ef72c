#include "export/writer.h"

#include <math.h>

#include "base/printable.h"

const char *const paradigm_names[PARADIGM_COUNT] = { "user",	 "mpi",	     "openmp", "pthread",
						     "gpu call", "gpu work", "tarry" };

const char *printable_text(text_buffer *buffer, const struct tree *tree, string_id text)
{
	buffer->count = 0;
	buffer_add_printable(buffer, tree_text(tree, text));
	return buffer_text(buffer);
}

bool string_table_add(struct string_table *table, const char *text, size_t size_limit,
		      uint32_t *number)
{
	text_buffer *latest = &table->latest;

	latest->count = 0;
	buffer_add_printable(latest, text);
	if (latest->count > size_limit)
		for (latest->count = size_limit; (latest->items[latest->count] & 0xc0) == 0x80;)
			latest->count--; /* to the start of a character */

	uint64_t *known =
		map_slot(&table->numbers, string_pool_add(&table->pool, buffer_text(latest)), 0);
	bool is_new = !*known;
	if (is_new)
		*known = table->numbers.count;
	*number = *known - 1;
	return is_new;
}

void string_table_release(struct string_table *table)
{
	vector_release(&table->latest);
	string_pool_release(&table->pool);
	map_release(&table->numbers);
}

/* By node. The caller frees them. */
static uint32_t *depths_of(const struct tree *tree, uint32_t *deepest)
{
	uint32_t *depths = allocate(tree->nodes.count, sizeof *depths);

	*deepest = 0;
	for (node_id node = 1; node < tree->nodes.count; node++) {
		depths[node] = depths[node_parent(tree, node)] + 1;
		*deepest = MAX(*deepest, depths[node]);
	}
	return depths;
}

/* A path that is too deep keeps its outermost frames and its last one. Returns whether any was. */
static bool limit_depth(struct outline *outline, size_t full_count, size_t limit)
{
	struct tree *tree = &outline->tree;
	uint32_t deepest;
	scoped(free_pointer) uint32_t *depths = depths_of(tree, &deepest);

	if (deepest <= limit)
		return false;

	scoped(vector_release) __typeof__(tree->nodes) deep = tree->nodes;
	scoped(free_pointer) node_id *images = allocate(deep.count, sizeof *images);
	tree->nodes = (__typeof__(deep)){ 0 };
	vector_extend(&tree->nodes, 1);
	for (node_id node = 1; node < deep.count; node++) {
		node_id parent = images[deep.items[node].parent];
		images[node] =
			tree_child(tree, depths[node] > limit ? node_parent(tree, parent) : parent,
				   deep.items[node].frame);
	}
	map_release(&tree->node_ids);
	for (node_id node = 0; node < full_count; node++)
		outline->node_of[node] = images[outline->node_of[node]];
	return true;
}

void outline_for_export(struct outline *outline, const struct export *export)
{
	const struct tree *full = &export->result->tree;

	outline_build(outline, full, export->request->detail, NAMESAKES_APART);
	if (export->depth_limit && limit_depth(outline, full->nodes.count, export->depth_limit))
		say("Call paths of more than %zu frames keep their outermost ones and their last.",
		    export->depth_limit);
}

char *location_title(const struct result *result, location_id location)
{
	const struct location *where = &result->locations.items[location];
	scoped(vector_release) text_buffer buffer = { 0 };
	const char *label = printable_text(&buffer, &result->tree, where->label);

	return text_format("rank %u thread %u%s%s%s", where->rank, where->thread,
			   *label ? " (" : "", label, *label ? ")" : "");
}

void path_to(node_path *path, const struct tree *tree, node_id node)
{
	size_t depth = 0;

	for (node_id above = node; above; above = node_parent(tree, above))
		depth++;
	vector_reserve(path, depth);
	for (path->count = depth; depth; node = node_parent(tree, node))
		path->items[--depth] = node;
}

cell_list merged_cells(const struct result *result, const struct quantity *quantity)
{
	cell_list cells = quantity_cells(result, quantity, &(struct selection){ 0 });
	struct result sums = { .metrics = result->metrics,
			       .cells = { cells.items, cells.count, cells.capacity } };

	vector_each(cell, &cells)
		cell->metric = METRIC_TIME;
	result_seal(&sums);
	return (cell_list){ sums.cells.items, sums.cells.count, sums.cells.capacity };
}

struct cell_span take_location(struct cell_span *cells, location_id location)
{
	struct cell_span taken = { cells->items };

	for (; cells->count && cells->items->location == location; cells->items++, cells->count--)
		taken.count++;
	return taken;
}

static void put_digits(FILE *stream, uint64_t number, size_t least)
{
	char digits[20];
	size_t count = 0;

	for (; number || count < least; number /= 10)
		digits[count++] = '0' + number % 10;
	while (count)
		putc_unlocked(digits[--count], stream);
}

void put_integer(FILE *stream, uint64_t number)
{
	put_digits(stream, number, 1);
}

void put_real(FILE *stream, double number)
{
	if (!(number >= 0 && number < 1e15)) {
		fprintf(stream, "%.15g", number);
		return;
	}
	uint64_t whole = number, fraction = llround((number - whole) * NS_PER_SECOND);
	size_t digits = 9;

	put_integer(stream, whole + fraction / NS_PER_SECOND);
	if (!(fraction %= NS_PER_SECOND))
		return;
	for (; fraction % 10 == 0; fraction /= 10)
		digits--;
	putc_unlocked('.', stream);
	put_digits(stream, fraction, digits);
}
