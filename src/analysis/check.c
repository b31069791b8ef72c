#include "analysis/check.h"

#include <math.h>
#include <string.h>

#include "model/quantity.h"
#include "model/tally.h"

static const struct selection everything;

static bool exceeds(double value, double bound)
{
	return value > bound + 1e-6 * fabs(bound) + 1e-8;
}

static struct error *cell_error(const struct result *result, location_id where, node_id node,
				struct error *rule)
{
	const struct location *location = &result->locations.items[where];

	return error_wrap(rule, "%s%s%son rank %u, thread %u", node ? "in " : "",
			  node_name(&result->tree, node), node ? " " : "", location->rank,
			  location->thread);
}

/* A message is counted where it is sent, but its wait where it completes. */
static void sum_by_cell(const struct result *result, struct quantity quantity, struct tally *sums)
{
	scoped(vector_release) cell_list cells = quantity_cells(result, &quantity, &everything);

	vector_each(cell, &cells)
		tally_add(sums,
			  map_pair(cell->location,
				   quantity.unit == UNIT_COUNT ? ROOT_NODE : cell->node),
			  cell->value);
}

static struct error *check_part(const struct result *result, struct quantity part, metric_id whole)
{
	struct quantity container = quantity_of_metric(result, whole);
	scoped(tally_release) struct tally parts = { 0 }, wholes = { 0 };

	sum_by_cell(result, part, &parts);
	if (parts.entries.count)
		sum_by_cell(result, container, &wholes);
	vector_each(entry, &parts.entries)
		if (exceeds(entry->sum, tally_of(&wholes, entry->key)))
			return cell_error(
				result, key_high(entry->key), key_low(entry->key),
				error_new("%s is %.9g, but %s, which includes it, is %.9g", part.id,
					  entry->sum, container.id, tally_of(&wholes, entry->key)));
	return NULL;
}

/* Imbalance within partitions is a remainder, which Scalasca's definition lets fall below 0. */
static bool is_bounded(const struct result *result, metric_id metric)
{
	return result->metrics.items[metric].included_in != METRIC_IMBALANCE_IMPACT;
}

static struct error *check_inclusion(const struct result *result)
{
	for (metric_id metric = 0; metric < result->metrics.count; metric++)
		if (result->metrics.items[metric].included_in != METRIC_NONE &&
		    is_bounded(result, metric))
			TRY(check_part(result, quantity_of_metric(result, metric),
				       result->metrics.items[metric].included_in));
	return check_part(result, quantity_derived(QUANTITY_WAITING), METRIC_TIME);
}

static struct error *check_signs(const struct result *result)
{
	vector_each(cell, &result->cells)
		if (exceeds(0, cell->value) && cell->metric < BUILTIN_METRIC_COUNT &&
		    is_bounded(result, cell->metric))
			return cell_error(result, cell->location, cell->node,
					  error_new("%s is negative",
						    quantity_of_metric(result, cell->metric).id));
	return NULL;
}

static struct selection counted_once(const struct result *result)
{
	const struct tree *tree = &result->tree;

	if (!result->facts.tasks_count_twice)
		return everything;
	bool *nodes = allocate(tree->nodes.count, sizeof *nodes);
	nodes[ROOT_NODE] = true;
	for (node_id node = 1; node < tree->nodes.count; node++)
		nodes[node] = nodes[node_parent(tree, node)] &&
			      (node_frame(tree, node)->kind != FRAME_MARKER ||
			       strcmp(node_name(tree, node), TASKS_MARKER) != 0);
	return (struct selection){ .nodes = nodes };
}

/* Samples account for all of a thread's life. Regions leave out what is between them. */
static struct error *check_lifetimes(const struct result *result)
{
	scoped(selection_release) struct selection once = counted_once(result);
	scoped(free_pointer) double *time = quantity_by_location(
		result, quantity_of_metric(result, time_metric_of(result)), &once);
	bool sampled = result_cells(result, METRIC_CPU_TIME).count;

	vector_each(location, &result->locations) {
		double sum = time[location - result->locations.items];
		double life = location->end - location->begin;
		bool has_pauses = location->kind == LOCATION_DEVICE_STREAM;
		if (exceeds(sum, life) || (sampled && !has_pauses && exceeds(life, sum)))
			return error_new(
				"rank %u, thread %u has %.9g s of time in a life of %.9g s",
				location->rank, location->thread, sum, life);
	}
	return NULL;
}

static struct error *check_at_most(const char *what, double seconds, const char *bound_name,
				   double bound)
{
	if (exceeds(seconds, bound))
		return error_new("%s is %.9g s, but %s is only %.9g s", what, seconds, bound_name,
				 bound);
	return NULL;
}

static struct error *check_totals(const struct result *result)
{
	double waiting = quantity_total(result, quantity_derived(QUANTITY_WAITING), &everything);
	double idling =
		quantity_total(result, quantity_of_metric(result, METRIC_IDLE_THREADS),
			       &everything) +
		quantity_total(result, quantity_of_metric(result, METRIC_GPU_IDLE), &everything);
	double linked = 0, blamed = 0;

	vector_each(link, &result->wait_links)
		linked += metric_is_outermost(result, link->metric, UNIT_WAIT) ? link->seconds : 0;
	vector_each(blame, &result->blames)
		blamed +=
			metric_is_outermost(result, blame->metric, UNIT_WAIT) ? blame->seconds : 0;
	TRY(check_at_most("waiting for known partners", linked, "all waiting", waiting));
	TRY(check_at_most("waiting with a cause", blamed, "all waiting", waiting));
	TRY(check_at_most("the cost of delays",
			  quantity_total(result, quantity_derived(QUANTITY_DELAY), &everything),
			  "all waiting and idling", waiting + idling));
	return check_at_most("the critical path",
			     quantity_total(result,
					    quantity_of_metric(result, METRIC_CRITICAL_PATH),
					    &everything),
			     "the run", result->facts.wall_seconds);
}

struct error *result_check(const struct result *result)
{
	static struct error *(*const checks[])(const struct result *) = {
		check_signs, check_inclusion, check_lifetimes, check_totals
	};

	for (size_t i = 0; i < COUNT_OF(checks); i++) {
		struct error *err = checks[i](result);
		if (err)
			return error_wrap(err, "the result is inconsistent");
	}
	return NULL;
}
