/* topology: a metric laid out on each Cartesian communicator. */
#include "model/crowd.h"
#include "model/tally.h"
#include "report/views/grid.h"

/* By topology, then by the coordinates after the first two. Equal points are in one picture. */
static int compare_slices(const void *left, const void *right)
{
	const struct grid_point *a = left, *b = right;
	int order = COMPARE(a->grid, b->grid);

	for (size_t i = 2; !order && i < GRID_DIMENSION_LIMIT; i++)
		order = COMPARE(a->coordinates[i], b->coordinates[i]);
	return order;
}

/* Numbers joined by `separator`, for the dimensions from `first` on. */
static const char *tuple_text(struct report *report, const struct grid_point *point,
			      const uint32_t *numbers, size_t first, const char *separator)
{
	scoped(vector_release) text_buffer text = { 0 };

	for (size_t i = first; i < GRID_DIMENSION_LIMIT && point->extents[i]; i++)
		buffer_add_format(&text, "%s%u", i > first ? separator : "", numbers[i]);
	return document_format(&report->document, "%s", buffer_text(&text));
}

static void draw_slice(struct report *report, const struct grid_point *points, size_t count,
		       const struct tally *by_rank)
{
	scoped(vector_release) grid_values values = { 0 };
	const char *slice = tuple_text(report, points, points->coordinates, 2, ",");
	struct grid grid = { document_format(
				     &report->document, "Topology %u (%s)%s%s: %s", points->grid,
				     tuple_text(report, points, points->extents, 0, " x "),
				     *slice ? " at *,*," : "", slice, report->quantity.words),
			     MAX(points->extents[0], 1), MAX(points->extents[1], 1),
			     column_kind_of(report->quantity.unit), tally_largest(by_rank).sum };

	for (const struct grid_point *point = points; point < points + count; point++)
		vector_push(&values,
			    (struct grid_value){ point->coordinates[0], point->coordinates[1],
						 tally_of(by_rank, point->rank) });
	grid_draw(report, &grid, &values);
}

static void draw_topologies(struct report *report, const struct tally *by_rank)
{
	scoped(vector_release) VECTOR(struct grid_point) points = { 0 };

	vector_each(point, &report->result->grid_points)
		vector_push(&points, *point);
	vector_sort(&points, compare_slices);
	for (size_t first = 0, end = 0; first < points.count; first = end) {
		while (end < points.count &&
		       !compare_slices(&points.items[first], &points.items[end]))
			end++;
		draw_slice(report, &points.items[first], end - first, by_rank);
	}
	if (!points.count)
		document_say(&report->document, BLOCK_PARAGRAPH,
			     report->result->facts.is_profile
				     ? "This profile has no Cartesian topology."
				     : "The program made no Cartesian topology.");
}

static double *sum_ranks(const struct derived_rows *rows, struct quantity quantity)
{
	const struct report *report = rows->context;
	const struct result *result = report->result;
	scoped(free_pointer) double *values =
		quantity_by_location(result, quantity, &report->selection);
	double *sums = allocate(rows->count, sizeof *sums);

	/* Each rank's sum stands at its first location. */
	for (location_id id = 0, first = 0; id < rows->count; id++) {
		first = result->locations.items[id].rank == result->locations.items[first].rank
				? first
				: id;
		sums[first] += values[id];
	}
	return sums;
}

static void sum_by_rank(const struct report *report, struct tally *by_rank)
{
	const struct result *result = report->result;
	const struct location *locations = result->locations.items;
	const struct derived_rows rows = { result->locations.count, sum_ranks, report,
					   derived_wall_share(result, &report->selection) *
						   (double)selected_rank_count(
							   result, &report->selection) };
	scoped(free_pointer) double *values =
		report->formula ? derived_evaluate(result, report->formula, &rows)
				: sum_ranks(&rows, report->quantity);

	for (location_id id = 0; id < rows.count; id++)
		if ((!id || locations[id].rank != locations[id - 1].rank) && !isnan(values[id]))
			tally_add(by_rank, locations[id].rank, values[id]);
}

struct error *view_topology(struct report *report)
{
	static const struct column columns[] = {
		{ "topology", .kind = COLUMN_NUMBER },
		{ "extents", .kind = COLUMN_TEXT },
		{ "coordinates", .kind = COLUMN_TEXT },
		{ "rank", .kind = COLUMN_NUMBER },
	};
	const struct result *result = report->result;
	scoped(tally_release) struct tally by_rank = { 0 };

	sum_by_rank(report, &by_rank);
	if (report->for_people) {
		draw_topologies(report, &by_rank);
		return NULL;
	}

	struct block *table = report_table(report, NULL, columns, COUNT_OF(columns));
	table_column(table, quantity_column(report, "value", FOR_ALL));
	vector_each(point, &result->grid_points) {
		if (!report_has_rank(report, point->rank))
			continue;
		table_number(table, point->grid);
		table_text(table, tuple_text(report, point, point->extents, 0, "x"));
		table_text(table, tuple_text(report, point, point->coordinates, 0, ","));
		table_number(table, point->rank);
		table_number(table, tally_of(&by_rank, point->rank));
	}
	return NULL;
}
