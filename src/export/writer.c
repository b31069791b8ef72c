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
