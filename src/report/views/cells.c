/* The views that list values by call path, with no further arithmetic. */
#include "report/derive.h"
#include "report/view.h"

/* Sums for the few nodes that one metric has on one location. */
struct sparse_sums {
	double *by_node;
	VECTOR(node_id) touched;
};

static void sums_release(struct sparse_sums *sums)
{
	free(sums->by_node);
	vector_release(&sums->touched);
}

static void flush_location(struct report *report, struct block *table, struct sparse_sums *sums,
			   const char *id, location_id where, double least)
{
	const struct location *location = &report->result->locations.items[where];

	vector_each(node, &sums->touched) {
		double value = sums->by_node[*node];
		sums->by_node[*node] = 0;
		if (value == 0 || fabs(value) < least)
			continue;
		table_text(table, id);
		table_path(table, *node);
		table_number(table, location->rank);
		table_number(table, location->thread);
		table_number(table, value);
	}
	sums->touched.count = 0;
}

static void list_cells(struct report *report, struct block *table, struct sparse_sums *sums,
		       struct quantity quantity)
{
	scoped(vector_release) cell_list cells =
		quantity_cells(report->result, &quantity, &report->selection);
	double total = 0;

	vector_each(cell, &cells)
		total += cell->value;
	vector_each(cell, &cells) {
		node_id node = report_node(report, cell->node);
		if (sums->by_node[node] == 0)
			vector_push(&sums->touched, node);
		sums->by_node[node] = unit_combine(quantity.unit, sums->by_node[node], cell->value);
		if (cell + 1 == cells.items + cells.count || cell[1].location != cell->location)
			flush_location(report, table, sums, quantity.id, cell->location,
				       report->threshold * total);
	}
}

struct error *view_cells(struct report *report)
{
	static const struct column columns[] = {
		{ "metric", .kind = COLUMN_TEXT },  { "callpath", .kind = COLUMN_PATH },
		{ "rank", .kind = COLUMN_NUMBER },  { "thread", .kind = COLUMN_NUMBER },
		{ "value", .kind = COLUMN_NUMBER },
	};
	struct block *table = document_table(&report->document, BLOCK_TABLE, "cells", NULL);
	scoped(sums_release) struct sparse_sums sums = { allocate(report->outline.tree.nodes.count,
								  sizeof(double)) };

	table_columns(table, columns, COUNT_OF(columns));
	if (report->formula) {
		derive_cells(report, table, report->formula);
		return NULL;
	}
	if (report->request->metric) {
		list_cells(report, table, &sums, report->quantity);
		return NULL;
	}
	for (metric_id metric = 0; metric < report->result->metrics.count; metric++)
		if (result_cells(report->result, metric).count)
			list_cells(report, table, &sums,
				   quantity_of_metric(report->result, metric));
	vector_each(formula, &report->derived.list)
		if (formula->is_own)
			derive_cells(report, table, formula);
	return NULL;
}

struct error *view_paths(struct report *report)
{
	struct block *table = document_table(&report->document, BLOCK_TABLE, "paths", NULL);
	scoped(free_pointer) double *sums = report_sums(report, report->quantity);
	scoped(free_pointer) double *derived =
		derive_rows(report, report->outline.tree.nodes.count, NULL, NULL);
	double least = report->threshold * report_total(report, report->quantity);

	table_column(table, (struct column){ "callpath", .kind = COLUMN_PATH });
	table_column(table, quantity_column(report, "value", FOR_ALL));
	for (node_id node = 0; node < report->outline.tree.nodes.count; node++) {
		if (sums[node] == 0 || fabs(sums[node]) < least ||
		    (derived && isnan(derived[node])))
			continue;
		table_path(table, node);
		table_number(table, (derived ? derived : sums)[node]);
	}
	return NULL;
}
