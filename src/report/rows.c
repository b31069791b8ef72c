#include "report/rows.h"

#include "model/crowd.h"
#include "report/derive.h"

void rows_init(struct rows *rows)
{
	*rows = (struct rows){ 0 };
	vector_extend(&rows->list, 1);
}

void rows_release(struct rows *rows)
{
	vector_release(&rows->list);
	map_release(&rows->ids);
	free(rows->derived);
}

row_id rows_child(struct rows *rows, row_id parent, struct site site)
{
	uint64_t *id = map_slot(&rows->ids, parent, map_pair(site.frame, site.place));

	if (!*id) {
		*id = rows->list.count;
		vector_push(&rows->list, (struct row){ parent, .site = site });
	}
	return *id;
}

row_id *rows_add_flat(struct rows *rows, const struct tree *tree)
{
	row_id *row_of = allocate(tree->nodes.count, sizeof *row_of);

	for (node_id node = 1; node < tree->nodes.count; node++) {
		bool inside = frame_is_inside_function(node_frame(tree, node));
		row_of[node] = rows_child(rows, inside ? row_of[node_parent(tree, node)] : 0,
					  (struct site){ tree->nodes.items[node].frame });
	}
	return row_of;
}

/* One rank's sums. It costs only the rows that the rank adds to, and their ancestors. */
struct rank_sums {
	double *totals;
	bool *seen;
	VECTOR(row_id) touched; /* parents before children */
};

static void rank_sums_release(struct rank_sums *sums)
{
	free(sums->totals);
	free(sums->seen);
	vector_release(&sums->touched);
}

static void touch(struct rank_sums *sums, const struct rows *rows, row_id id)
{
	size_t first = sums->touched.count;

	for (; !sums->seen[id]; id = rows->list.items[id].parent) {
		sums->seen[id] = true;
		vector_push(&sums->touched, id);
	}
	for (size_t end = sums->touched.count; first + 1 < end; first++) {
		row_id child = sums->touched.items[first];
		sums->touched.items[first] = sums->touched.items[--end];
		sums->touched.items[end] = child;
	}
}

static void finish_rank(struct rank_sums *sums, struct rows *rows)
{
	while (sums->touched.count) {
		row_id id = sums->touched.items[--sums->touched.count];
		struct row *row = &rows->list.items[id];
		double total = sums->totals[id];

		sums->totals[row->parent] += total;
		sums->totals[id] = 0;
		sums->seen[id] = false;
		row->total += total;
		row->least = row->ranks ? MIN(row->least, total) : total;
		row->most = row->ranks ? MAX(row->most, total) : total;
		row->ranks++;
	}
}

void rows_sum(struct rows *rows, const struct report *report, const row_id *row_of)
{
	const struct location *locations = report->result->locations.items;
	scoped(vector_release) cell_list cells =
		quantity_cells(report->result, &report->quantity, &report->selection);
	scoped(rank_sums_release) struct rank_sums sums = {
		allocate(rows->list.count, sizeof(double)), allocate(rows->list.count, sizeof(bool))
	};

	vector_each(cell, &cells) {
		if (cell > cells.items &&
		    locations[cell->location].rank != locations[cell[-1].location].rank)
			finish_rank(&sums, rows);
		row_id id = row_of[report_node(report, cell->node)];
		touch(&sums, rows, id);
		sums.totals[id] += cell->value;
		rows->list.items[id].self += cell->value;
	}
	finish_rank(&sums, rows);
	rows->rank_count = selected_rank_count(report->result, &report->selection);
}

struct row_placing {
	const struct rows *rows;
	const row_id *row_of;
	size_t node_count;
};

static double *sum_selves(const double *by_node, const void *context)
{
	const struct row_placing *placing = context;
	double *sums = allocate(placing->rows->list.count, sizeof *sums);

	for (node_id node = 0; node < placing->node_count; node++)
		sums[placing->row_of[node]] += by_node[node];
	return sums;
}

static double *sum_totals(const double *by_node, const void *context)
{
	const struct rows *rows = ((const struct row_placing *)context)->rows;
	double *sums = sum_selves(by_node, context);

	for (row_id id = rows->list.count - 1; id; id--)
		sums[rows->list.items[id].parent] += sums[id];
	return sums;
}

void rows_derive(struct rows *rows, const struct report *report, const row_id *row_of)
{
	const struct row_placing placing = { rows, row_of, report->outline.tree.nodes.count };
	scoped(free_pointer) double *selves =
		derive_rows(report, rows->list.count, sum_selves, &placing);

	rows->derived = derive_rows(report, rows->list.count, sum_totals, &placing);
	for (row_id id = 0; selves && id < rows->list.count; id++)
		rows->list.items[id].self = selves[id];
}

static double other_value(const struct rows *rows, row_id id)
{
	return rows->also_shown_by ? rows->also_shown_by[id] : 0;
}

/* Smallest first, as they go on a stack. */
static int compare_siblings(const void *left, const void *right, void *context)
{
	const struct rows *rows = context;
	row_id a = ((const struct listed_row *)left)->id,
	       b = ((const struct listed_row *)right)->id;

	if (rows->list.items[a].total != rows->list.items[b].total)
		return COMPARE(rows->list.items[a].total, rows->list.items[b].total);
	if (other_value(rows, a) != other_value(rows, b))
		return COMPARE(other_value(rows, a), other_value(rows, b));
	return COMPARE(b, a);
}

row_order rows_in_order(const struct rows *rows, const struct report *report, size_t depth_limit)
{
	scoped(free_pointer) row_id *first_child = allocate(rows->list.count, sizeof(row_id));
	scoped(free_pointer) row_id *sibling = allocate(rows->list.count, sizeof(row_id));
	scoped(vector_release) row_order pending = { 0 };
	double whole = rows->list.items[0].total;
	row_order order = { 0 };

	for (row_id id = 1; id < rows->list.count; id++) {
		const struct row *row = &rows->list.items[id];
		if (report_shows(report, row->total, whole) ||
		    report_shows(report, other_value(rows, id), whole)) {
			sibling[id] = first_child[row->parent];
			first_child[row->parent] = id;
		}
	}
	for (struct listed_row parent = { 0, UINT32_MAX };;) {
		size_t first = pending.count;
		uint32_t depth = parent.depth + 1;
		for (row_id id = first_child[parent.id]; id && depth < depth_limit;
		     id = sibling[id])
			vector_push(&pending, (struct listed_row){ id, depth });
		if (pending.count > first + 1)
			qsort_r(pending.items + first, pending.count - first, sizeof *pending.items,
				compare_siblings, (void *)rows);
		if (!pending.count)
			return order;
		parent = vector_push(&order, pending.items[--pending.count]);
	}
}

void spread_columns(struct block *table, const struct report *report)
{
	table_column(table, quantity_column(report, "min", FOR_ALL));
	table_column(table, quantity_column(report, "mean", FOR_WIDE_SCREENS));
	table_column(table, quantity_column(report, "max", FOR_ALL));
}

void spread_values(struct block *table, const struct report *report, const struct rows *rows,
		   const struct row *row)
{
	bool blank = rows->derived || (report->for_people && rows->rank_count < 2);
	bool some_lack_it = row->ranks < rows->rank_count;

	table_number(table, blank ? NAN : some_lack_it ? MIN(row->least, 0) : row->least);
	table_number(table, blank ? NAN : row->total / rows->rank_count);
	table_number(table, blank ? NAN : some_lack_it ? MAX(row->most, 0) : row->most);
}

struct site site_of(const struct tree *tree, node_id node)
{
	node_id function = node_function(tree, node);

	return (struct site){ tree->nodes.items[function].frame,
			      function == node ? 0 : tree->nodes.items[node].frame };
}
