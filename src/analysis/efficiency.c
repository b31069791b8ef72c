#include "analysis/efficiency.h"

#include <math.h>

struct split {
	double all, useful;
};

/* By location. */
static struct split *split_time(const struct result *result, const struct selection *selection)
{
	struct split *splits = allocate(result->locations.count, sizeof *splits);
	struct cell_span cells = result_cells(result, METRIC_TIME);

	vector_each(cell, &cells) {
		if (!selection_has_node(selection, cell->node))
			continue;
		splits[cell->location].all += cell->value;
		if (node_frame(&result->tree, cell->node)->paradigm != PARADIGM_MPI)
			splits[cell->location].useful += cell->value;
	}
	return splits;
}

struct efficiency efficiency_of(const struct result *result, const struct selection *selection)
{
	scoped(free_pointer) struct split *times = split_time(result, selection);
	struct efficiency e = { .runtime = selection->nodes ? 0 : result->facts.wall_seconds };
	const struct location *last = NULL;

	for (location_id id = 0; id < result->locations.count; id++) {
		const struct location *location = &result->locations.items[id];
		if (!selection_has_location(selection, id) ||
		    (last && last->rank == location->rank))
			continue;
		last = location;
		e.ranks++;
		e.mean_useful += times[id].useful;
		e.most_useful = MAX(e.most_useful, times[id].useful);
		e.runtime = MAX(e.runtime, times[id].all);
	}
	if (e.most_useful <= 0)
		return (struct efficiency){ 0 };
	e.mean_useful /= e.ranks;
	e.parallel = e.mean_useful / e.runtime;
	e.load_balance = e.mean_useful / e.most_useful;
	e.communication = e.most_useful / e.runtime;

	double ideal = result->facts.ideal_seconds > 0 && !selection->nodes
			       ? MIN(MAX(result->facts.ideal_seconds, e.most_useful), e.runtime)
			       : NAN;
	e.serialisation = e.most_useful / ideal;
	e.transfer = ideal / e.runtime;
	return e;
}
