#include "model/derived.h"

#include <math.h>
#include <string.h>

#include "model/counters.h"
#include "model/crowd.h"

struct error *derived_open(struct derived_metrics *derived, const struct result *result)
{
	scoped(vector_release) name_list operands = { 0 };
	scoped(vector_release) VECTOR(struct definition) own = { 0 };
	const struct tree *tree = &result->tree;

	*derived = (struct derived_metrics){ 0 };
	if (result->metrics.count == BUILTIN_METRIC_COUNT && !result->formulas.count)
		return NULL;
	for (size_t i = 0; i < quantity_count(result); i++)
		vector_push(&operands, quantity_at(result, i).id);
	vector_push(&operands, "wall_time");
	vector_each(formula, &result->formulas)
		vector_push(&own, (struct definition){ tree_text(tree, formula->id),
						       tree_text(tree, formula->text),
						       tree_text(tree, formula->meaning) });
	return formulas_bind(&derived->list, own.items, own.count, &operands);
}

void derived_release(struct derived_metrics *derived)
{
	formulas_release(&derived->list);
}

const struct formula *derived_find(const struct derived_metrics *derived, const char *id)
{
	vector_each(formula, &derived->list)
		if (strcasecmp(formula->definition.id, id) == 0)
			return formula;
	return NULL;
}

bool derived_is_alias(const struct formula *formula)
{
	return formula->steps.count == 1;
}

struct quantity derived_operand(const struct result *result, uint32_t operand)
{
	return quantity_at(result, operand < quantity_count(result) ? operand : METRIC_TIME);
}

struct quantity derived_weight(const struct result *result, const struct formula *formula)
{
	struct quantity weight = { 0 };

	vector_each(step, &formula->steps) {
		if (step->operation != 'o')
			continue;
		struct quantity operand = derived_operand(result, step->operand);
		if (!weight.id || !unit_is_time(operand.unit))
			weight = operand;
	}
	return weight;
}

double *derived_evaluate(const struct result *result, const struct formula *formula,
			 const struct derived_rows *rows)
{
	size_t wall_time = quantity_count(result);
	scoped(free_pointer) double **sums = allocate(wall_time + 1, sizeof *sums);
	scoped(free_pointer) double *operands = allocate(wall_time + 1, sizeof *operands);
	scoped(vector_release) VECTOR(uint32_t) used = { 0 };
	double *values = allocate(rows->count, sizeof *values);
	bool unknown = false;

	vector_each(step, &formula->steps) {
		if (step->operation != 'o' || sums[step->operand])
			continue;
		struct quantity quantity = derived_operand(result, step->operand);
		sums[vector_push(&used, step->operand)] = rows->sum(rows, quantity);
		unknown |=
			counter_is_unknown(result, quantity.metric) || !unit_adds_up(quantity.unit);
	}
	for (size_t row = 0; row < rows->count; row++) {
		vector_each(operand, &used)
			operands[*operand] = sums[*operand][row] *
					     (*operand == wall_time ? rows->wall_share : 1);
		values[row] = unknown ? NAN : formula_value(formula, operands);
	}
	vector_each(operand, &used)
		free(sums[*operand]);
	return values;
}

double derived_wall_share(const struct result *result, const struct selection *selection)
{
	double begin = INFINITY, end = -INFINITY;
	double time = quantity_total(result, quantity_of_metric(result, METRIC_TIME),
				     &(struct selection){ selection->locations });

	for (location_id id = 0; id < result->locations.count; id++)
		if (selection_has_location(selection, id)) {
			begin = MIN(begin, result->locations.items[id].begin);
			end = MAX(end, result->locations.items[id].end);
		}
	if (end > begin && time > 0)
		return (end - begin) / time;
	/* A profile does not say when its threads ran. */
	return 1.0 / (double)MAX(selected_location_count(result, selection), 1);
}

struct scope {
	const struct result *result;
	const struct selection *selection;
};

static double *sum_all(const struct derived_rows *rows, struct quantity quantity)
{
	const struct scope *scope = rows->context;
	double *sum = allocate(1, sizeof *sum);

	*sum = quantity_total(scope->result, quantity, scope->selection);
	return sum;
}

double derived_total(const struct result *result, const struct formula *formula,
		     const struct selection *selection)
{
	scoped(free_pointer) double *value = derived_evaluate(
		result, formula,
		&(struct derived_rows){ 1, sum_all, &(struct scope){ result, selection },
					derived_wall_share(result, selection) });
	return *value;
}

static double *sum_by_location(const struct derived_rows *rows, struct quantity quantity)
{
	const struct scope *scope = rows->context;
	return counted_by_location(scope->result, quantity, scope->selection);
}

double *derived_by_location(const struct result *result, const struct formula *formula,
			    const struct selection *selection)
{
	return derived_evaluate(result, formula,
				&(struct derived_rows){ result->locations.count, sum_by_location,
							&(struct scope){ result, selection }, 1 });
}

static bool can_be_stored(const struct result *result, const struct formula *formula)
{
	vector_each(step, &formula->steps) {
		if (step->operation != 'o')
			continue;
		struct quantity operand = derived_operand(result, step->operand);
		if (step->operand == quantity_count(result) || !unit_adds_up(operand.unit) ||
		    counter_is_unknown(result, operand.metric))
			return false;
	}
	return formula->is_own && !derived_is_alias(formula) && formula_adds_up(formula);
}

/* Such a formula is the sum of what it makes of each operand alone. */
static cell_list weighted_cells(const struct result *result, const struct formula *formula)
{
	scoped(free_pointer) double *operands = allocate(quantity_count(result), sizeof *operands);
	scoped(free_pointer) bool *seen = allocate(quantity_count(result), sizeof *seen);
	cell_list weighted = { 0 };

	vector_each(step, &formula->steps) {
		if (step->operation != 'o' || seen[step->operand])
			continue;
		struct quantity operand = derived_operand(result, step->operand);
		scoped(vector_release) cell_list cells =
			quantity_cells(result, &operand, &(struct selection){ 0 });
		seen[step->operand] = true;
		operands[step->operand] = 1;
		double factor = formula_value(formula, operands);
		operands[step->operand] = 0;
		vector_each(cell, &cells)
			if (isfinite(cell->value *= factor))
				vector_push(&weighted, *cell);
	}
	return weighted;
}

static bool is_in_seconds(const struct result *result, const struct formula *formula)
{
	vector_each(step, &formula->steps)
		if (step->operation == 'c' ||
		    (step->operation == 'o' &&
		     !unit_is_time(derived_operand(result, step->operand).unit)))
			return false;
	return true;
}

/* It is as well known as the counter that weighs most in it. */
static void inherit_coverage(struct result *result, metric_id metric, metric_id from)
{
	for (size_t i = 0, count = result->coverage.count; i < count; i++) {
		struct coverage row = result->coverage.items[i];
		if (row.metric != from)
			continue;
		row.metric = metric;
		vector_push(&result->coverage, row);
	}
}

void derived_store_sums(struct result *result)
{
	struct sum {
		char *id, *meaning;
		metric_id weight;
		bool is_time;
		cell_list cells;
	};
	scoped(derived_release) struct derived_metrics derived;
	scoped(vector_release) VECTOR(struct sum) sums = { 0 };

	/* New metrics and strings would move what the formulas refer to. */
	error_free(derived_open(&derived, result));
	vector_each(formula, &derived.list) {
		const struct definition *definition = &formula->definition;
		if (can_be_stored(result, formula))
			vector_push(&sums, (struct sum){ text_copy(definition->id),
							 text_copy(*definition->meaning
									   ? definition->meaning
									   : definition->text),
							 derived_weight(result, formula).metric,
							 is_in_seconds(result, formula),
							 weighted_cells(result, formula) });
	}
	vector_each(sum, &sums) {
		size_t known = result->metrics.count;
		metric_id metric = result_counter(result, sum->id, sum->meaning);
		if (metric == known) {
			if (sum->is_time)
				result->metrics.items[metric].unit = UNIT_SECONDS;
			inherit_coverage(result, metric, sum->weight);
			vector_each(cell, &sum->cells)
				result_add(result, metric, cell->location, cell->node, cell->value);
		}
		free(sum->id);
		free(sum->meaning);
		vector_release(&sum->cells);
	}
	if (sums.count)
		result_seal(result);
}
