#include "analysis/compare/compare.h"

#include <math.h>
#include <string.h>

#include "analysis/compare/union_tree.h"
#include "analysis/lives.h"
#include "model/counters.h"
#include "model/crowd.h"

#define NO_THREAD_MARKER "<no thread running>"
/* A main thread that is on a processor for less than this share only oversees the others. */
#define OVERSEER_SHARE 0.02
#define CLEAR_POWER 0.25

void comparison_release(struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->run_count; i++) {
		selection_release(&comparison->runs[i].selection);
		derived_release(&comparison->runs[i].derived);
		vector_release(&comparison->runs[i].summands);
	}
	vector_release(&comparison->sides);
	result_release(&comparison->result);
	free(comparison->values);
	free(comparison->wholes);
}

static double *by_location(const struct compared_run *run, metric_id metric)
{
	return quantity_by_location(run->result, quantity_of_metric(run->result, metric),
				    &(struct selection){ run->selection.locations });
}

static void select_each_location(struct compared_run *run)
{
	size_t count = run->result->locations.count;

	if (!run->selection.locations)
		run->selection.locations = memset(allocate(count, sizeof(bool)), true, count);
}

static uint64_t place_of(const struct compared_run *run, location_id id)
{
	const struct location *location = &run->result->locations.items[id];

	return map_pair(location->rank, location->thread);
}

/* A thread that counted in only one run would look like a change of its whole life. */
static void leave_out_sleepers(struct comparison *comparison)
{
	scoped(map_release) struct map awake = { 0 };
	struct compared_run *end = comparison->runs + comparison->run_count;

	for (struct compared_run *run = comparison->runs; run < end; run++) {
		scoped(selection_release) struct selection working = { 0 };
		deselect_dormant_threads(run->result, &working);
		for (location_id id = 0; id < run->result->locations.count; id++)
			if (selection_has_location(&working, id))
				map_slot(&awake, comparison->scaling ? run - comparison->runs : 0,
					 place_of(run, id));
	}
	for (struct compared_run *run = comparison->runs; run < end; run++) {
		select_each_location(run);
		for (location_id id = 0; id < run->result->locations.count; id++)
			run->selection.locations[id] &=
				!!map_find(&awake, comparison->scaling ? run - comparison->runs : 0,
					   place_of(run, id));
	}
}

/* Time can be lost to scaling only on the threads that share the work. */
static void leave_out_bystanders(struct compared_run *run)
{
	const struct location *locations = run->result->locations.items;
	scoped(free_pointer) double *cpu = by_location(run, METRIC_CPU_TIME);
	bool *chosen = run->selection.locations;
	location_id main_thread = 0;

	for (location_id id = 0; id < run->result->locations.count; id++) {
		const struct location *main = &locations[main_thread];
		chosen[id] &= locations[id].kind != LOCATION_DEVICE_STREAM;
		if (!id || locations[id].rank != main->rank)
			main_thread = id;
		else if (chosen[id] && cpu[main_thread] < cpu[id] &&
			 cpu[main_thread] < OVERSEER_SHARE * (main->end - main->begin))
			chosen[main_thread] = false;
	}
}

/* The threads of a profile have no times, so each life lasts at least a moment. */
static size_t most_threads_at_once(const struct compared_run *run)
{
	scoped(vector_release) life_list lives = { 0 };

	vector_each(location, &run->result->locations)
		if (run->selection.locations[location - run->result->locations.items] &&
		    location->kind != LOCATION_DEVICE_STREAM)
			lives_add(&lives, location->begin,
				  nextafter(MAX(location->begin, location->end), INFINITY));
	return MAX((size_t)most_living(&lives, 0), run->ranks);
}

/* Threads that outnumber the cores take them from each other as they wait, which is no noise. */
static double *starved_by_location(const struct compared_run *run)
{
	const struct result *result = run->result;
	struct cell_span cells = result_cells(result, METRIC_RUNNABLE_TIME);
	double *seconds = allocate(result->locations.count, sizeof *seconds);

	vector_each(cell, &cells)
		if (selection_has(&run->selection, cell->location, cell->node) &&
		    (run->threads <= result->locations.items[cell->location].host_core_count ||
		     node_frame(&result->tree, cell->node)->paradigm == PARADIGM_USER))
			seconds[cell->location] += cell->value;
	return seconds;
}

static void describe_run(struct compared_run *run)
{
	const struct result *result = run->result;
	scoped(free_pointer) double *time = by_location(run, METRIC_TIME);

	run->ranks = MAX(selected_rank_count(result, &run->selection), 1);
	run->threads = most_threads_at_once(run);
	run->wall_seconds = result->facts.wall_seconds;
	run->least_cores = UINT32_MAX;

	scoped(free_pointer) double *starved = starved_by_location(run);
	for (location_id id = 0; id < result->locations.count; id++) {
		if (!run->selection.locations[id])
			continue;
		if (!result->facts.wall_seconds)
			run->wall_seconds = MAX(run->wall_seconds, time[id]);
		else
			run->starved_share =
				MAX(run->starved_share, starved[id] / result->facts.wall_seconds);
		run->least_cores = MIN(run->least_cores, result->locations.items[id].core_count);
	}
}

/* What one sample stands for. Calls, messages and bytes are counted one by one. */
static double sample_weight(const struct result *result, struct quantity sampled)
{
	const struct selection *all = &(struct selection){ 0 };
	double samples = quantity_total(result, quantity_of_metric(result, METRIC_SAMPLES), all);

	if (unit_is_time(sampled.unit) && result_cells(result, METRIC_CPU_TIME).count)
		sampled = quantity_of_metric(result, METRIC_CPU_TIME);
	else if (!unit_is_time(sampled.unit) && sampled.metric < BUILTIN_METRIC_COUNT &&
		 sampled.metric != METRIC_SAMPLES)
		return 0;
	return samples > 0 ? fabs(quantity_total(result, sampled, all)) / samples : 0;
}

/* A counter has samples of its own, and one that stands for a single event is exact. */
static void add_summand(struct compared_run *run, struct quantity quantity, uint32_t operand)
{
	const struct selection *all = &(struct selection){ 0 };
	scoped(vector_release) coverage_list counters = counters_covered(run->result, all);
	struct summand summand = { quantity, operand, sample_weight(run->result, quantity) };

	vector_each(counter, &counters) {
		if (counter->metric != quantity.metric)
			continue;
		summand.is_counter = true;
		if (counter->readings > 0 && !result_only_counts(run->result))
			summand.grain = MAX(fabs(quantity_total(run->result, quantity, all)) /
							    counter->readings -
						    1,
					    0);
	}
	vector_push(&run->summands, summand);
}

static void find_summands(struct compared_run *run)
{
	scoped(free_pointer) bool *seen = allocate(quantity_count(run->result) + 1, sizeof *seen);

	add_summand(run, run->quantity, 0);
	if (!run->formula)
		return;
	vector_each(step, &run->formula->steps)
		if (step->operation == 'o' && !seen[step->operand]) {
			seen[step->operand] = true;
			add_summand(run, derived_operand(run->result, step->operand),
				    step->operand);
		}
}

static int compare_sizes(const void *left, const void *right)
{
	const struct compared_run *a = left, *b = right;

	if (a->threads != b->threads)
		return COMPARE(a->threads, b->threads);
	return a->ranks != b->ranks ? COMPARE(a->ranks, b->ranks) : strcmp(a->name, b->name);
}

static struct error *order_by_size(struct comparison *comparison)
{
	struct compared_run *runs = comparison->runs, *last = runs + comparison->run_count - 1;

	qsort(runs, comparison->run_count, sizeof *runs, compare_sizes);
	if (runs->threads == last->threads)
		return error_new(
			"all these runs have %zu working thread%s, so they show no scaling; "
			"to compare repeated runs, put 'vs' between the old and the new",
			runs->threads, runs->threads == 1 ? "" : "s");
	runs->side = 0;
	for (struct compared_run *run = runs + 1; run <= last; run++)
		run->side = run[-1].side +
			    (run->threads != run[-1].threads || run->ranks != run[-1].ranks);
	return NULL;
}

/* All computing grows with the size to the power 0 in strong scaling, and 1 in weak. */
static struct error *infer_scaling(struct comparison *comparison)
{
	const struct compared_run *least = comparison->runs;
	const struct compared_run *most = least + comparison->run_count - 1;
	struct quantity computing = quantity_derived(QUANTITY_COMPUTING);
	double growth = quantity_total(most->result, computing, &most->selection) /
			quantity_total(least->result, computing, &least->selection);
	double power = log(growth) / log((double)most->threads / least->threads);

	comparison->scaling = power < 0.5 ? SCALING_STRONG : SCALING_WEAK;
	if (power < CLEAR_POWER || power > 1 - CLEAR_POWER)
		return NULL;
	return error_new("these runs have %zu to %zu working threads, and it is not clear whether "
			 "the problem grows with them: give --scaling strong or --scaling weak",
			 least->threads, most->threads);
}

static void find_sides(struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->run_count; i++) {
		const struct compared_run *run = &comparison->runs[i];
		vector_extend(&comparison->sides, run->side + 1);
		struct side *side = &comparison->sides.items[run->side];
		if (!side->run_count++)
			side->first = run;
	}
}

static double divisor_of(const struct comparison *comparison, const struct compared_run *run)
{
	if (run->formula)
		return 1;
	if (comparison->scaling == SCALING_STRONG)
		return comparison->runs[comparison->run_count - 1].threads;
	return comparison->scaling == SCALING_WEAK ? run->threads : run->ranks;
}

static void add_value(struct comparison *comparison, size_t *node_count, node_id node,
		      size_t column, double value)
{
	size_t wanted = comparison->result.tree.nodes.count, size = comparison->row_size;

	if (*node_count < wanted) {
		comparison->values = reallocate(comparison->values, wanted, size * sizeof(double));
		memset(comparison->values + *node_count * size, 0,
		       (wanted - *node_count) * size * sizeof(double));
		*node_count = wanted;
	}
	comparison->values[node * size + column] += value;
	comparison->wholes[column] += value;
}

static void add_run(struct comparison *comparison, struct union_tree *all, size_t *node_count,
		    size_t index, enum detail detail)
{
	struct compared_run *run = &comparison->runs[index];
	const struct result *result = run->result;
	double divisor = divisor_of(comparison, run);
	scoped(outline_release) struct outline outline;

	outline_build(&outline, &result->tree, detail, NAMESAKES_MERGED);
	scoped(free_pointer) node_id *nodes = union_tree_add(all, result, &outline);
	vector_each(summand, &run->summands) {
		size_t column = (summand - run->summands.items) * comparison->run_count + index;
		double scale = summand->operand == quantity_count(result)
				       ? derived_wall_share(result, &run->selection)
				       : 1 / divisor;
		scoped(free_pointer) double *values =
			quantity_by_node(result, summand->quantity, &run->selection);
		for (node_id node = 0; node < result->tree.nodes.count; node++)
			add_value(comparison, node_count, nodes[outline.node_of[node]], column,
				  values[node] * scale);
		summand->grain *= scale;
	}

	/* With this the losses add up to all that the efficiency lacks. */
	if (comparison->scaling && run->quantity.metric == METRIC_TIME && !run->selection.nodes) {
		struct frame marker = { tree_string(all->tree, NO_THREAD_MARKER),
					.kind = FRAME_MARKER };
		node_id node = tree_child(all->tree, ROOT_NODE, tree_frame(all->tree, marker));
		add_value(comparison, node_count, node, index,
			  run->threads * run->wall_seconds / divisor - comparison->wholes[index]);
	}
}

struct error *comparison_build(struct comparison *comparison, enum detail detail)
{
	scoped(union_tree_release) struct union_tree all = { &comparison->result.tree };
	size_t node_count = 0;

	result_init(&comparison->result);
	leave_out_sleepers(comparison);
	for (size_t i = 0; i < comparison->run_count; i++) {
		if (comparison->scaling)
			leave_out_bystanders(&comparison->runs[i]);
		describe_run(&comparison->runs[i]);
		find_summands(&comparison->runs[i]);
		comparison->row_size =
			MAX(comparison->row_size,
			    comparison->runs[i].summands.count * comparison->run_count);
	}
	if (comparison->scaling)
		TRY(order_by_size(comparison));
	if (comparison->scaling == SCALING_INFER)
		TRY(infer_scaling(comparison));
	find_sides(comparison);

	/* The last first, so that lines are named as they are now. */
	comparison->wholes = allocate(comparison->row_size, sizeof(double));
	for (size_t i = comparison->run_count; i--;)
		add_run(comparison, &all, &node_count, i, detail);
	return NULL;
}

static void add_row(const struct comparison *comparison, double *sums, size_t to, const double *row)
{
	for (size_t column = 0; column < comparison->row_size; column++)
		sums[to * comparison->row_size + column] += row[column];
}

double *comparison_with_callees(const struct comparison *comparison)
{
	const struct tree *tree = &comparison->result.tree;
	size_t row_size = comparison->row_size * sizeof(double);
	double *sums = memcpy(allocate(tree->nodes.count, row_size), comparison->values,
			      tree->nodes.count * row_size);

	for (node_id node = tree->nodes.count - 1; node; node--)
		add_row(comparison, sums, node_parent(tree, node),
			values_at(comparison, sums, node));
	return sums;
}

double *comparison_by_key(const struct comparison *comparison, const uint32_t *keys,
			  size_t key_count)
{
	double *sums = allocate(key_count, comparison->row_size * sizeof(double));

	for (node_id node = 0; node < comparison->result.tree.nodes.count; node++)
		add_row(comparison, sums, keys[node],
			values_at(comparison, comparison->values, node));
	return sums;
}
