/* The data files: per metric, an index of call paths and for each a row of values by location. */
#include "import/xml/cube.h"

#include <float.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "import/bounds.h"
#include "import/xml/cube_anchor.h"
#include "import/xml/tar.h"
#include "model/quantity.h"
#include "model/tally.h"

enum {
	SPARSE_INDEX = 1
};

struct cube {
	struct result *result;
	struct tar tar;
	struct cube_anchor anchor;
	VECTOR(uint32_t) inclusive_order; /* the cnode at each position of an inclusive metric */
	VECTOR(uint64_t) node_order;	  /* pairs of a node and a cnode, ascending */
	struct libdeflate_decompressor *inflater;
	uint64_t budget; /* bytes that may still be made of compressed or missing ones */
};

/* One metric's values. */
struct table {
	const struct cube_metric *metric;
	bool swapped;		  /* written on a big-endian machine */
	VECTOR(uint32_t) indexed; /* the cnode of each stored row */
	const uint8_t **rows;	  /* by cnode; NULL for zeros */
	uint8_t *inflated;
};

static void cube_release(struct cube *cube)
{
	tar_release(&cube->tar);
	cube_anchor_release(&cube->anchor);
	vector_release(&cube->inclusive_order);
	vector_release(&cube->node_order);
	libdeflate_free_decompressor(cube->inflater);
}

static void table_release(struct table *table)
{
	vector_release(&table->indexed);
	free(table->rows);
	free(table->inflated);
}

static struct error *spend(struct cube *cube, uint64_t bytes)
{
	if (bytes > cube->budget)
		return too_expansive();
	cube->budget -= bytes;
	return NULL;
}

static bool skip_marker(struct cursor *cursor, const char *marker)
{
	size_t size = strlen(marker);

	return cursor->at && cursor_left(cursor) >= size && memcmp(cursor->at, marker, size) == 0 &&
	       cursor_bytes(cursor, size);
}

static struct error *read_anchor(struct cube *cube)
{
	struct cursor xml = tar_member(&cube->tar, "anchor.xml");
	size_t size = cursor_left(&xml);
	uint32_t inflated_size;

	if (!xml.at)
		return error_new("there is none, so this archive is no Cube profile");
	if (size < sizeof inflated_size || xml.at[0] != 0x1f || xml.at[1] != 0x8b)
		return cube_anchor_read(&cube->anchor, cube->result, xml.at, size);
	memcpy(&inflated_size, xml.end - sizeof inflated_size, sizeof inflated_size);
	TRY(spend(cube, inflated_size));

	scoped(free_pointer) char *text = allocate(inflated_size, 1);
	if (libdeflate_gzip_decompress(cube->inflater, xml.at, size, text, inflated_size, NULL))
		return error_new("its compressed data is damaged");
	return cube_anchor_read(&cube->anchor, cube->result, text, inflated_size);
}

/* Each root, then the children of each of its nodes together, those nodes taken in preorder. */
static void find_inclusive_order(struct cube *cube)
{
	const struct cnode *cnodes = cube->anchor.cnodes.items;

	for (uint32_t cnode = 0; cnode < cube->anchor.cnodes.count; cnode++) {
		if (cnodes[cnode].parent == NO_CNODE)
			vector_push(&cube->inclusive_order, cnode);
		for (uint32_t child = cnodes[cnode].first_child; child != NO_CNODE;
		     child = cnodes[child].next_sibling)
			vector_push(&cube->inclusive_order, child);
	}
}

static int compare_pairs(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void find_node_order(struct cube *cube)
{
	for (uint32_t cnode = 0; cnode < cube->anchor.cnodes.count; cnode++)
		vector_push(&cube->node_order,
			    map_pair(cube->anchor.cnodes.items[cnode].node, cnode));
	vector_sort(&cube->node_order, compare_pairs);
}

static ALWAYS_INLINE uint64_t load(const uint8_t *bytes, size_t size, bool swapped)
{
	uint64_t value = 0;

	if (likely(size == sizeof value))
		memcpy(&value, bytes, sizeof value);
	else
		memcpy(&value, bytes, size);
	return swapped ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}

static uint64_t next_number(struct cursor *cursor, size_t size, bool swapped)
{
	const uint8_t *bytes = cursor_bytes(cursor, size);

	return bytes ? load(bytes, size, swapped) : 0;
}

static struct error *read_index(const struct cube *cube, struct table *table, struct cursor index)
{
	size_t cnode_count = cube->anchor.cnodes.count;

	if (!skip_marker(&index, "CUBEX.INDEX"))
		return error_new("its index is missing or damaged");
	table->swapped = cursor_unsigned(&index, 4) != 1;
	cursor_bytes(&index, 2); /* the version */
	bool sparse = cursor_u8(&index) == SPARSE_INDEX;
	uint64_t count = !sparse	       ? cnode_count
			 : cursor_left(&index) ? next_number(&index, 4, table->swapped)
					       : 0;
	if (index.failed || cursor_left(&index) != (sparse ? 4 * count : 0))
		return error_new("its index has the wrong size");
	for (uint64_t row = 0; row < count; row++) {
		uint64_t position = sparse ? next_number(&index, 4, table->swapped) : row;
		if (position >= cnode_count)
			return error_new("its index names a call path that is not defined");
		vector_push(&table->indexed, table->metric->inclusive
						     ? cube->inclusive_order.items[position]
						     : position);
	}
	return NULL;
}

/* For each row, a table gives its place before and after compression, and its compressed size. */
static struct error *inflate_rows(struct cube *cube, struct table *table, struct cursor *data,
				  size_t row_size)
{
	enum {
		ENTRY_SIZE = 3 * 8
	};
	uint64_t count = next_number(data, 8, table->swapped);
	size_t size = table->indexed.count * row_size, row = 0;

	if (count > cursor_left(data) / ENTRY_SIZE)
		return error_new("its data is cut short");
	struct cursor entries =
		cursor_over(cursor_bytes(data, count * ENTRY_SIZE), count * ENTRY_SIZE);
	TRY(spend(cube, size));
	table->inflated = allocate(size, 1);
	while (cursor_bytes(&entries, 8)) {
		struct cursor packed = *data;
		cursor_bytes(&packed, next_number(&entries, 8, table->swapped));
		uint64_t packed_size = next_number(&entries, 8, table->swapped);
		if (!packed_size)
			continue;
		TRY(spend(cube, packed_size));
		if (packed_size > cursor_left(&packed) || row == table->indexed.count ||
		    libdeflate_zlib_decompress(cube->inflater, packed.at, packed_size,
					       table->inflated + row++ * row_size, row_size, NULL))
			return error_new("its compressed data is damaged");
	}
	*data = cursor_over(table->inflated, row * row_size);
	return NULL;
}

static struct error *find_rows(struct cube *cube, struct table *table, struct cursor data)
{
	size_t row_size = cube->anchor.columns.count * table->metric->type->stride;

	if (skip_marker(&data, "ZCUBEX.DATA"))
		TRY(inflate_rows(cube, table, &data, row_size));
	else if (!skip_marker(&data, "CUBEX.DATA"))
		return error_new("its data is missing or damaged");
	if (cursor_left(&data) != table->indexed.count * row_size)
		return error_new("it has %zu bytes of values, but its index needs %zu",
				 cursor_left(&data), table->indexed.count * row_size);
	vector_each(cnode, &table->indexed) {
		if (table->rows[*cnode])
			return error_new("its index names a call path twice");
		table->rows[*cnode] = cursor_bytes(&data, row_size);
	}
	return NULL;
}

static ALWAYS_INLINE double value_at(const struct table *table, const uint8_t *row, size_t column)
{
	const struct cube_type *type = table->metric->type;
	uint64_t bits =
		load(row + column * type->stride + type->offset, type->size, table->swapped);
	unsigned spare = 64 - 8 * type->size;
	double real;

	if (type->number == CUBE_SIGNED)
		return (int64_t)(bits << spare) >> spare;
	memcpy(&real, &bits, sizeof real);
	return type->number == CUBE_REAL ? real : bits;
}

/* Fills `values` by column, without callees. Returns false if the call path has none. */
static bool own_values(const struct cube *cube, const struct table *table, uint32_t cnode,
		       double *values)
{
	const struct cnode *cnodes = cube->anchor.cnodes.items;
	const uint8_t *row = table->rows[cnode];
	size_t columns = cube->anchor.columns.count, callees = 0;

	for (size_t column = 0; row && column < columns; column++)
		values[column] = value_at(table, row, column);
	for (uint32_t child = cnodes[cnode].first_child;
	     table->metric->inclusive && child != NO_CNODE; child = cnodes[child].next_sibling) {
		if (!table->rows[child])
			continue;
		if (!callees++ && !row)
			memset(values, 0, columns * sizeof *values);
		for (size_t column = 0; column < columns; column++)
			values[column] -= value_at(table, table->rows[child], column);
	}
	/* What is left may be only the rounding of the sums. */
	if (row && callees && table->metric->type->number == CUBE_REAL)
		for (size_t column = 0; column < columns; column++)
			if (fabs(values[column]) <
			    16 * (callees + 1) * DBL_EPSILON * fabs(value_at(table, row, column)))
				values[column] = 0;
	return row || callees;
}

/* The least and the most of no visits at all are stored as the largest numbers. */
static bool is_a_value(double value)
{
	return value != 0 && fabs(value) != DBL_MAX;
}

/* Counts each location's cells first, so that all land in the order that a result needs. */
static struct error *add_cells(struct cube *cube, const struct table *table)
{
	const struct cube_anchor *anchor = &cube->anchor;
	size_t columns = anchor->columns.count, first = cube->result->cells.count;
	scoped(free_pointer) double *values = allocate(columns, sizeof *values);
	scoped(free_pointer) size_t *next = allocate(columns + 1, sizeof *next);

	for (uint32_t cnode = 0; cnode < anchor->cnodes.count; cnode++)
		if (own_values(cube, table, cnode, values))
			for (size_t column = 0; column < columns; column++)
				next[anchor->columns.items[column] + 1] +=
					is_a_value(values[column]);
	for (size_t location = 0; location < columns; location++)
		next[location + 1] += next[location];
	TRY(spend(cube, next[columns] * sizeof(struct cell) + anchor->cnodes.count));
	vector_reserve(&cube->result->cells, first + next[columns]);
	cube->result->cells.count += next[columns];

	struct cell *cells = cube->result->cells.items + first;
	vector_each(pair, &cube->node_order) {
		if (!own_values(cube, table, key_low(*pair), values))
			continue;
		for (size_t column = 0; column < columns; column++) {
			location_id location = anchor->columns.items[column];
			if (is_a_value(values[column]))
				cells[next[location]++] = (struct cell){
					table->metric->metric, location, key_high(*pair),
					.value = values[column] * table->metric->scale
				};
		}
	}
	return NULL;
}

static struct error *read_metric(struct cube *cube, const struct cube_metric *metric)
{
	scoped(table_release) struct table table = { metric };
	scoped(free_pointer) char *index_name = text_format("%" PRId64 ".index", metric->id);
	scoped(free_pointer) char *data_name = text_format("%" PRId64 ".data", metric->id);
	struct cursor index = tar_member(&cube->tar, index_name);
	struct cursor data = tar_member(&cube->tar, data_name);

	if (!cursor_left(&index) && !cursor_left(&data))
		return NULL;
	table.rows = allocate(cube->anchor.cnodes.count, sizeof *table.rows);
	TRY(read_index(cube, &table, index));
	TRY(find_rows(cube, &table, data));
	return add_cells(cube, &table);
}

static int compare_metrics(const void *left, const void *right)
{
	const struct cube_metric *a = left, *b = right;

	return COMPARE(a->metric, b->metric);
}

struct error *cube_decode(struct result *result, const uint8_t *bytes, size_t size)
{
	scoped(cube_release) struct cube cube = { result, .budget = expansion_budget(size),
						  .inflater = libdeflate_alloc_decompressor() };

	result->facts.source = tree_string(&result->tree, "Cube");
	TRY(tar_open(&cube.tar, bytes, size));
	struct error *err = read_anchor(&cube);
	if (err)
		return error_wrap(err, "anchor.xml");
	find_inclusive_order(&cube);
	find_node_order(&cube);
	vector_sort(&cube.anchor.metrics, compare_metrics);
	vector_each(metric, &cube.anchor.metrics)
		if ((err = read_metric(&cube, metric)))
			return error_wrap(err, "metric %s",
					  quantity_of_metric(result, metric->metric).id);
	return NULL;
}

struct error *cube_import(struct result *result, const char *path,
			  const struct import_options *options UNUSED)
{
	scoped(mapped_file_release) struct mapped_file file = { 0 };

	TRY(mapped_file_open(&file, path));
	return cube_decode(result, file.bytes, file.size);
}
