#include "model/quantity.h"

#include <string.h>

/* Some frames are counted apart from their paradigm. */
enum {
	STARTUP = 1 << PARADIGM_COUNT,
	IDLENESS = STARTUP << 1,
	ALL_FRAMES = (IDLENESS << 1) - 1,
	OWN_WORK = 1 << PARADIGM_USER | 1 << PARADIGM_GPU_WORK,
	RUNTIMES = STARTUP | 1 << PARADIGM_OPENMP | 1 << PARADIGM_PTHREAD | 1 << PARADIGM_GPU_CALL,
};

static const struct quantity derived[] = {
	[QUANTITY_COMPUTING] = { "computing", "computing",
				 "Time in the program's own code and libraries, on a processor.",
				 UNIT_SECONDS, METRIC_NONE, OWN_WORK, .time = 1, .waits = -1,
				 .off_cpu = -1, .forking = -1 },
	[QUANTITY_COMMUNICATING] = { "communicating", "communicating",
				     "Time in MPI, less waits and its start and end.", UNIT_SECONDS,
				     METRIC_NONE, 1 << PARADIGM_MPI, .time = 1, .waits = -1 },
	[QUANTITY_WAITING] = { "waiting", "waiting", "Waits of every kind.", UNIT_WAIT, METRIC_NONE,
			       ALL_FRAMES, .waits = 1 },
	[QUANTITY_OFF_CPU] = { "off_cpu", "off CPU",
			       "Time in the program's own code, but asleep or without a core.",
			       UNIT_SECONDS, METRIC_NONE, OWN_WORK, .off_cpu = 1 },
	[QUANTITY_IDLE] = { "idle", "idle",
			    "Time of workers between parallel regions, and of threads that wait to "
			    "be woken but are not.",
			    UNIT_SECONDS, METRIC_NONE, IDLENESS, .time = 1, .waits = -1 },
	[QUANTITY_MANAGEMENT] = { "management", "management",
				  "Time that starts and ends MPI, or manages threads and devices, "
				  "less waits.",
				  UNIT_SECONDS, METRIC_NONE, RUNTIMES, .time = 1, .waits = -1,
				  .forking = 1 },
	[QUANTITY_DELAY] = { "delay", "waiting caused",
			     "Waits and idleness of every kind, at their causes.", UNIT_DELAY,
			     METRIC_NONE, ALL_FRAMES, .delays = 1 },
};
_Static_assert(COUNT_OF(derived) == DERIVED_QUANTITY_COUNT, "row missing");

struct quantity quantity_of_metric(const struct result *result, metric_id metric)
{
	const struct metric *row = &result->metrics.items[metric];
	const struct tree *tree = &result->tree;

	return (struct quantity){ tree_text(tree, metric_name(row)),
				  tree_text(tree, row->words ? row->words : row->id),
				  tree_text(tree, row->meaning),
				  row->unit,
				  metric,
				  ALL_FRAMES };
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

metric_id time_metric_of(const struct result *result)
{
	return result->facts.is_profile && !result_cells(result, METRIC_TIME).count
		       ? METRIC_CPU_TIME
		       : METRIC_TIME;
}

bool has_waits(const struct result *result)
{
	for (metric_id metric = 0; result->facts.is_profile && metric < result->metrics.count;
	     metric++)
		if (result->metrics.items[metric].unit == UNIT_WAIT &&
		    result_cells(result, metric).count)
			return true;
	return !result->facts.is_profile;
}

static double factor_of(const struct result *result, const struct quantity *quantity,
			metric_id metric)
{
	if (quantity->metric != METRIC_NONE)
		return metric == quantity->metric;
	if (metric == time_metric_of(result))
		return quantity->time;
	if (metric == METRIC_TEAM_MANAGEMENT)
		return quantity->forking;
	if (metric_is_outermost(result, metric, UNIT_WAIT))
		return quantity->waits;
	return metric_is_outermost(result, metric, UNIT_DELAY) ? quantity->delays : 0;
}

struct off_cpu_cells {
	struct cell_span blocked, runnable, forking;
};

/* The part of a cell of time. Those metrics are placed by samples, so they may exceed it. */
static double off_cpu_part(const struct result *result, struct off_cpu_cells *off,
			   const struct cell *time)
{
	if (frame_is_off_cpu(&result->tree, node_frame(&result->tree, time->node)))
		return time->value;
	double measured =
		cells_advance_to(&off->blocked, time) + cells_advance_to(&off->runnable, time);
	return MIN(measured, time->value - cells_advance_to(&off->forking, time));
}

bool frame_is_startup(const struct tree *tree, const struct frame *frame)
{
	const char *name = tree_text(tree, frame->name);

	return frame->paradigm == PARADIGM_MPI &&
	       (!strcmp(name, "MPI_Init") || !strcmp(name, "MPI_Init_thread") ||
		!strcmp(name, "MPI_Finalize"));
}

bool frame_is_idleness(const struct tree *tree, const struct frame *frame)
{
	const char *name = tree_text(tree, frame->name);

	if (frame->paradigm == PARADIGM_PTHREAD)
		return strstr(name, "wait") && !strstr(name, "barrier");
	return frame->paradigm == PARADIGM_OPENMP && !strcmp(name, IDLE_MARKER);
}

/* Forking is time of a parallel region, whose frame is the program's own. */
static bool counts_frame(const struct tree *tree, const struct quantity *quantity,
			 const struct cell *cell)
{
	const struct frame *frame = node_frame(tree, cell->node);

	if (cell->metric == METRIC_TEAM_MANAGEMENT)
		return frame->paradigm == PARADIGM_USER;
	return quantity->frames & (frame_is_startup(tree, frame)    ? STARTUP
				   : frame_is_idleness(tree, frame) ? IDLENESS
								    : 1 << frame->paradigm);
}

/* What counts_frame() said of the latest nodes of one metric, which recur on every rank. */
struct verdicts {
	uint32_t of_node[256]; /* twice the node plus 2, plus the answer */
};

static ALWAYS_INLINE bool counts_cell(const struct tree *tree, const struct quantity *quantity,
				      const struct cell *cell, struct verdicts *verdicts)
{
	uint32_t *known = &verdicts->of_node[cell->node % COUNT_OF(verdicts->of_node)];

	if (quantity->frames == ALL_FRAMES)
		return true;
	if (*known / 2 != cell->node + 1)
		*known = 2 * (cell->node + 1) + counts_frame(tree, quantity, cell);
	return *known % 2;
}

/* Calls `visit` with each selected cell that counts, and its signed value. */
static ALWAYS_INLINE void visit_cells(const struct result *result, const struct quantity *quantity,
				      const struct selection *selection,
				      void (*visit)(void *, const struct cell *, double),
				      void *sink)
{
	struct off_cpu_cells off = { result_cells(result, METRIC_BLOCKED_TIME),
				     result_cells(result, METRIC_RUNNABLE_TIME),
				     result_cells(result, METRIC_TEAM_MANAGEMENT) };

	for (metric_id metric = 0; metric < result->metrics.count; metric++) {
		double factor = factor_of(result, quantity, metric);
		bool splits = metric == METRIC_TIME && quantity->off_cpu != 0;
		if (factor == 0 && !splits)
			continue;
		struct cell_span cells = result_cells(result, metric);
		struct verdicts verdicts = { 0 };
		vector_each(cell, &cells) {
			if (!selection_has(selection, cell->location, cell->node) ||
			    !counts_cell(&result->tree, quantity, cell, &verdicts))
				continue;
			double value = factor * cell->value;
			if (splits)
				value += quantity->off_cpu * off_cpu_part(result, &off, cell);
			if (value != 0)
				visit(sink, cell, value);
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

struct total {
	enum metric_unit unit;
	double value;
};

static void sum_all(void *sink, const struct cell *cell UNUSED, double value)
{
	struct total *total = sink;

	total->value = unit_combine(total->unit, total->value, value);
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
	struct total total = { quantity.unit };

	visit_cells(result, &quantity, selection, sum_all, &total);
	return total.value;
}
