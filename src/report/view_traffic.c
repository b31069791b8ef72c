/* matrix, message-sizes and topology: ranks side by side. */
#include <string.h>

#include "base/amounts.h"
#include "model/crowd.h"
#include "model/tally.h"
#include "report/grid.h"

static const char *no_messages(const struct report *report)
{
	return report->result->facts.is_profile ? NEEDS_EVENTS("single messages")
						: "No point-to-point message was sent here.";
}

static bool rank_is_chosen(const struct report *report, uint32_t rank)
{
	return !report->request->ranks.count || ranges_contain(&report->request->ranks, rank);
}

static bool traffic_is_chosen(const struct report *report, const struct traffic *traffic)
{
	return rank_is_chosen(report, traffic->sender) || rank_is_chosen(report, traffic->receiver);
}

static void draw_matrix(struct report *report, bool counts_messages)
{
	scoped(vector_release) grid_values values = { 0 };
	uint64_t ranks = report->result->facts.rank_count;

	vector_each(traffic, &report->result->traffic) {
		ranks = MAX(ranks, MAX(traffic->sender, traffic->receiver) + 1ull);
		if (traffic_is_chosen(report, traffic))
			vector_push(&values,
				    (struct grid_value){ traffic->sender, traffic->receiver,
							 counts_messages ? traffic->messages
									 : traffic->bytes });
	}
	if (!values.count) {
		document_say(&report->document, BLOCK_PARAGRAPH, "%s", no_messages(report));
		return;
	}
	grid_draw(report,
		  &(struct grid){ counts_messages
					  ? "Messages from each rank (down) to each (across)"
					  : "Bytes from each rank (down) to each (across)",
				  ranks, ranks, counts_messages ? COLUMN_COUNT : COLUMN_BYTES },
		  &values);
}

struct error *view_matrix(struct report *report)
{
	static const struct column columns[] = {
		{ "sender", .kind = COLUMN_NUMBER },
		{ "receiver", .kind = COLUMN_NUMBER },
		{ "messages", .kind = COLUMN_COUNT },
		{ "bytes", .kind = COLUMN_BYTES },
	};
	metric_id metric = report->request->metric ? report->quantity.metric : METRIC_BYTES_SENT;

	if (metric != METRIC_BYTES_SENT && metric != METRIC_SENDS)
		return error_new("the matrix shows bytes_sent or, for messages, comms_send");
	if (report->request->subtree || report->request->threads.count)
		return error_new("the matrix is kept by rank only, not by call path or thread");
	if (report->for_people) {
		draw_matrix(report, metric == METRIC_SENDS);
		return NULL;
	}

	struct block *table = report_table(report, NULL, columns, COUNT_OF(columns));
	vector_each(traffic, &report->result->traffic) {
		if (!traffic_is_chosen(report, traffic))
			continue;
		table_number(table, traffic->sender);
		table_number(table, traffic->receiver);
		table_number(table, traffic->messages);
		table_number(table, traffic->bytes);
	}
	return NULL;
}

enum {
	SIZE_CLASSES = 65
};

struct error *view_message_sizes(struct report *report)
{
	static const struct column columns[] = {
		{ "least_bytes", "from", COLUMN_BYTES }, { "most_bytes", "to", COLUMN_BYTES },
		{ "messages", .kind = COLUMN_COUNT },	 { "share", .kind = COLUMN_SHARE },
		{ "bytes", .kind = COLUMN_BYTES },	 { "callpath", "mostly from", COLUMN_PATH },
	};
	struct tally senders[SIZE_CLASSES] = { 0 };
	double bytes[SIZE_CLASSES] = { 0 }, messages = 0;

	if (report->request->ranks.count || report->request->threads.count)
		return error_new("message sizes are kept by call path only, not by rank or thread");
	vector_each(sizes, &report->result->message_sizes) {
		if (!selection_has_node(&report->selection, sizes->node) ||
		    sizes->size_bits >= SIZE_CLASSES)
			continue;
		tally_add(&senders[sizes->size_bits], report_node(report, sizes->node),
			  sizes->messages);
		bytes[sizes->size_bits] += sizes->bytes;
		messages += sizes->messages;
	}

	struct block *table = report_table(report, "Sizes of messages", columns, COUNT_OF(columns));
	for (int bits = 0; bits < SIZE_CLASSES; bits++) {
		if (report_shows(report, senders[bits].total, messages)) {
			table_number(table, floor(ldexp(1, bits - 1)));
			table_number(table, ldexp(1, bits) - 1);
			table_number(table, senders[bits].total);
			table_number(table, share_of(senders[bits].total, messages));
			table_number(table, bytes[bits]);
			table_path(table, tally_largest(&senders[bits]).key);
		}
		tally_release(&senders[bits]);
	}
	report_close_table(report, table, no_messages(report));
	return NULL;
}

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
		if (!rank_is_chosen(report, point->rank))
			continue;
		table_number(table, point->grid);
		table_text(table, tuple_text(report, point, point->extents, 0, "x"));
		table_text(table, tuple_text(report, point, point->coordinates, 0, ","));
		table_number(table, point->rank);
		table_number(table, tally_of(&by_rank, point->rank));
	}
	return NULL;
}
