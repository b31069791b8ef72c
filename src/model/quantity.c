#include "model/quantity.h"

enum {
	ALL_PARADIGMS = (1 << PARADIGM_COUNT) - 1,
	OWN_WORK = 1 << PARADIGM_USER | 1 << PARADIGM_GPU_WORK,
	RUNTIMES = ALL_PARADIGMS & ~OWN_WORK & ~(1 << PARADIGM_TARRY),
};

static const struct quantity derived[] = {
	[QUANTITY_COMPUTING] = { "computing", "computing",
				 "Time in the program's own code and libraries, on a processor.",
				 UNIT_SECONDS, METRIC_NONE, OWN_WORK, .time = 1, .waits = -1,
				 .off_cpu = -1 },
	[QUANTITY_COMMUNICATING] = { "communicating", "communicating",
				     "Time in MPI and other parallel runtimes, less waits.",
				     UNIT_SECONDS, METRIC_NONE, RUNTIMES, .time = 1, .waits = -1 },
	[QUANTITY_WAITING] = { "waiting", "waiting", "Waits of every kind.", UNIT_WAIT, METRIC_NONE,
			       ALL_PARADIGMS, .waits = 1 },
	[QUANTITY_OFF_CPU] = { "off_cpu", "off CPU",
			       "Time in the program's own code, but asleep or without a core.",
			       UNIT_SECONDS, METRIC_NONE, OWN_WORK, .off_cpu = 1 },
	[QUANTITY_DELAY] = { "delay", "waiting caused", "Waits of every kind, at their causes.",
			     UNIT_DELAY, METRIC_NONE, ALL_PARADIGMS, .delays = 1 },
};
_Static_assert(COUNT_OF(derived) == DERIVED_QUANTITY_COUNT, "row missing");

struct quantity quantity_of_metric(const struct result *result, metric_id metric)
{
	const struct metric *row = &result->metrics.items[metric];
	const struct tree *tree = &result->tree;

	return (struct quantity){ tree_text(tree, row->id),
				  tree_text(tree, row->words ? row->words : row->id),
				  tree_text(tree, row->meaning),
				  row->unit,
				  metric,
				  ALL_PARADIGMS };
}

struct quantity quantity_derived(enum derived_quantity which)
{
	return derived[which];
}

size_t quantity_count(const struct result *result)
{
	return result->metrics.count + DERIVED_QUANTITY_COUNT;
}

struct quantity quantity_at(const struct result *result, size_t index)
{
	return index < result->metrics.count ? quantity_of_metric(result, index)
					     : derived[index - result->metrics.count];
}

bool metric_is_outermost(const struct result *result, metric_id metric, enum metric_unit unit)
{
	const struct metric *row = &result->metrics.items[metric];

	return row->unit == unit && row->included_in == METRIC_NONE;
}

static double factor_of(const struct result *result, const struct quantity *quantity,
			metric_id metric)
{
	if (quantity->metric != METRIC_NONE)
		return metric == quantity->metric;
	if (metric == METRIC_TIME)
		return quantity->time;
	if (metric == METRIC_BLOCKED_TIME || metric == METRIC_RUNNABLE_TIME)
		return quantity->off_cpu;
	if (metric_is_outermost(result, metric, UNIT_WAIT))
		return quantity->waits;
	return metric_is_outermost(result, metric, UNIT_DELAY) ? quantity->delays : 0;
}

/* The factor of a sum's cell, given that of its metric. */
static double factor_at(const struct result *result, const struct quantity *quantity,
			const struct cell *cell, double factor)
{
	const struct frame *frame = node_frame(&result->tree, cell->node);

	if (quantity->off_cpu != 0 && frame_is_off_cpu(&result->tree, frame))
		return cell->metric == METRIC_TIME ? factor + quantity->off_cpu : 0;
	return quantity->paradigms >> frame->paradigm & 1 ? factor : 0;
}

/* Calls `visit` with each selected cell that counts, and its signed value. */
static ALWAYS_INLINE void visit_cells(const struct result *result, const struct quantity *quantity,
				      const struct selection *selection,
				      void (*visit)(void *, const struct cell *, double),
				      void *sink)
{
	for (metric_id metric = 0; metric < result->metrics.count; metric++) {
		double usual = factor_of(result, quantity, metric);
		if (usual == 0 && !(metric == METRIC_TIME && quantity->off_cpu != 0))
			continue;
		struct cell_span cells = result_cells(result, metric);
		vector_each(cell, &cells) {
			double factor = quantity->paradigms == ALL_PARADIGMS
						? usual
						: factor_at(result, quantity, cell, usual);
			if (factor != 0 && selection_has(selection, cell->location, cell->node))
				visit(sink, cell, factor * cell->value);
		}
	}
}

static void count_by_location(void *counts, const struct cell *cell, double value)
{
	(void)value;
	((size_t *)counts)[cell->location + 1]++;
}

struct placement {
	struct cell *cells;
	size_t *next; /* by location */
};

static void place(void *sink, const struct cell *cell, double value)
{
	struct placement *placement = sink;

	placement->cells[placement->next[cell->location]++] =
		(struct cell){ cell->metric, cell->location, cell->node, .value = value };
}

cell_list quantity_cells(const struct result *result, const struct quantity *quantity,
			 const struct selection *selection)
{
	scoped(free_pointer) size_t *starts = allocate(result->locations.count + 1, sizeof *starts);

	visit_cells(result, quantity, selection, count_by_location, starts);
	for (size_t i = 0; i < result->locations.count; i++)
		starts[i + 1] += starts[i];

	size_t count = starts[result->locations.count];
	cell_list list = { allocate(count, sizeof *list.items), count, count };
	visit_cells(result, quantity, selection, place, &(struct placement){ list.items, starts });
	return list;
}

static void sum_by_location(void *sums, const struct cell *cell, double value)
{
	((double *)sums)[cell->location] += value;
}

static void sum_by_node(void *sums, const struct cell *cell, double value)
{
	((double *)sums)[cell->node] += value;
}

static void sum_all(void *sum, const struct cell *cell, double value)
{
	(void)cell;
	*(double *)sum += value;
}

double *quantity_by_location(const struct result *result, struct quantity quantity,
			     const struct selection *selection)
{
	double *sums = allocate(result->locations.count, sizeof *sums);

	visit_cells(result, &quantity, selection, sum_by_location, sums);
	return sums;
}

double *quantity_by_node(const struct result *result, struct quantity quantity,
			 const struct selection *selection)
{
	double *sums = allocate(result->tree.nodes.count, sizeof *sums);

	visit_cells(result, &quantity, selection, sum_by_node, sums);
	return sums;
}

double quantity_total(const struct result *result, struct quantity quantity,
		      const struct selection *selection)
{
	double sum = 0;

	visit_cells(result, &quantity, selection, sum_all, &sum);
	return sum;
}
