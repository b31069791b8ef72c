#include "analysis/efficiency.h"

#include <math.h>

#include "analysis/jobs.h"
#include "model/quantity.h"

struct split {
	double all, useful;
};

/* By location. */
static struct split *split_time(const struct result *result, const struct selection *selection)
{
	struct split *splits = allocate(result->locations.count, sizeof *splits);
	struct cell_span cells = result_cells(result, time_metric_of(result));

	vector_each(cell, &cells) {
		if (!selection_has_node(selection, cell->node))
			continue;
		splits[cell->location].all += cell->value;
		if (node_frame(&result->tree, cell->node)->paradigm != PARADIGM_MPI)
			splits[cell->location].useful += cell->value;
	}
	return splits;
}

/* By job, with `mean_useful` still a sum. */
static struct efficiency *measure_jobs(const struct result *result,
				       const struct selection *selection, const struct jobs *jobs)
{
	scoped(free_pointer) struct split *times = split_time(result, selection);
	struct efficiency *parts = allocate(jobs->list.count, sizeof *parts);
	const struct location *last = NULL;

	for (location_id id = 0; id < result->locations.count; id++) {
		const struct location *location = &result->locations.items[id];
		if (!selection_has_location(selection, id) ||
		    (last && last->rank == location->rank))
			continue;
		last = location;

		struct efficiency *part = &parts[jobs->index[id]];
		part->ranks++;
		part->mean_useful += times[id].useful;
		part->most_useful = MAX(part->most_useful, times[id].useful);
		part->runtime = MAX(part->runtime, times[id].all);
		if (!selection->nodes)
			part->runtime = MAX(part->runtime, job_of(jobs, id)->seconds);
	}
	return parts;
}

struct efficiency efficiency_of(const struct result *result, const struct selection *selection)
{
	scoped(jobs_release) struct jobs jobs;
	struct efficiency e = { 0 };

	jobs_find(&jobs, result);
	scoped(free_pointer) struct efficiency *parts = measure_jobs(result, selection, &jobs);
	for (const struct efficiency *part = parts; part < parts + jobs.list.count; part++) {
		e.ranks += part->ranks;
		e.mean_useful += part->mean_useful;
		e.most_useful += part->most_useful * part->ranks;
		e.runtime += part->runtime * part->ranks;
	}
	if (e.most_useful <= 0)
		return (struct efficiency){ 0 };
	e.mean_useful /= e.ranks;
	e.most_useful /= e.ranks;
	e.runtime /= e.ranks;
	e.parallel = e.mean_useful / e.runtime;
	e.load_balance = e.mean_useful / e.most_useful;
	e.communication = e.most_useful / e.runtime;

	double ideal = result->facts.ideal_seconds > 0 && !selection->nodes && jobs.list.count == 1
			       ? MIN(MAX(result->facts.ideal_seconds, e.most_useful), e.runtime)
			       : NAN;
	e.serialisation = e.most_useful / ideal;
	e.transfer = ideal / e.runtime;
	return e;
}
