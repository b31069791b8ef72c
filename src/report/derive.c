#include "report/derive.h"

#include "model/counters.h"
#include "report/choose.h"

struct error *derive_choose(struct report *report, const char *id)
{
	const struct formula *formula = derived_find(&report->derived, id);

	if (!formula)
		return choose_quantity(report->result, id, &report->quantity);
	report->quantity = derived_weight(report->result, formula);
	if (derived_is_alias(formula))
		report->quantity.id = formula->definition.id;
	else
		report->formula = formula;
	return NULL;
}

struct row_source {
	const struct report *report;
	bool in_outline;
	row_summer *sum;
	const void *context;
};

static double *sum_rows(const struct derived_rows *rows, struct quantity quantity)
{
	const struct row_source *source = rows->context;
	const struct report *report = source->report;
	scoped(free_pointer) double *by_node =
		source->in_outline ? report_sums(report, quantity)
				   : quantity_by_node(report->result, quantity, &report->selection);

	return source->sum ? source->sum(by_node, source->context) : take(&by_node);
}

static double *derive_from(const struct row_source *source, size_t count)
{
	const struct report *report = source->report;

	if (!report->formula)
		return NULL;
	return derived_evaluate(
		report->result, report->formula,
		&(struct derived_rows){ count, sum_rows, source,
					derived_wall_share(report->result, &report->selection) });
}

double *derive_rows(const struct report *report, size_t count, row_summer *sum, const void *context)
{
	return derive_from(&(struct row_source){ report, true, sum, context }, count);
}

double *derive_full_rows(const struct report *report, size_t count, row_summer *sum,
			 const void *context)
{
	return derive_from(&(struct row_source){ report, false, sum, context }, count);
}

double *report_by_location(const struct report *report)
{
	return report->formula
		       ? derived_by_location(report->result, report->formula, &report->selection)
		       : counted_by_location(report->result, report->quantity, &report->selection);
}

/* The places in which some operand has a value. */
struct cell_rows {
	const struct report *report;
	cell_list places;
	struct map indices; /* (location, node of the outline) -> index, plus 1 */
};

static void cell_rows_release(struct cell_rows *rows)
{
	vector_release(&rows->places);
	map_release(&rows->indices);
}

static void add_places(struct cell_rows *rows, struct quantity quantity)
{
	const struct report *report = rows->report;
	scoped(vector_release) cell_list cells =
		quantity_cells(report->result, &quantity, &report->selection);

	vector_each(cell, &cells) {
		cell->node = report_node(report, cell->node);
		uint64_t *index = map_slot(&rows->indices, cell->location, cell->node);
		if (!*index) {
			vector_push(&rows->places, *cell);
			*index = rows->places.count;
		}
	}
}

static double *sum_cells(const struct derived_rows *derived, struct quantity quantity)
{
	const struct cell_rows *rows = derived->context;
	const struct report *report = rows->report;
	scoped(vector_release) cell_list cells =
		quantity_cells(report->result, &quantity, &report->selection);
	scoped(free_pointer) double *threads =
		counted_by_location(report->result, quantity, &report->selection);
	double *sums = allocate(derived->count, sizeof *sums);

	vector_each(cell, &cells) {
		const uint64_t *index =
			map_find(&rows->indices, cell->location, report_node(report, cell->node));
		if (index)
			sums[*index - 1] += cell->value;
	}
	vector_each(place, &rows->places)
		if (isnan(threads[place->location]))
			sums[place - rows->places.items] = NAN;
	return sums;
}

void derive_cells(struct report *report, struct block *table, const struct formula *formula)
{
	const struct result *result = report->result;
	scoped(cell_rows_release) struct cell_rows rows = { report };

	vector_each(step, &formula->steps)
		if (step->operation == 'o')
			add_places(&rows, derived_operand(result, step->operand));

	scoped(free_pointer) double *values = derived_evaluate(
		result, formula, &(struct derived_rows){ rows.places.count, sum_cells, &rows, 1 });
	vector_each(place, &rows.places) {
		double value = values[place - rows.places.items];
		if (isnan(value) || value == 0)
			continue;
		table_text(table, formula->definition.id);
		table_path(table, place->node);
		table_number(table, result->locations.items[place->location].rank);
		table_number(table, result->locations.items[place->location].thread);
		table_number(table, value);
	}
}
