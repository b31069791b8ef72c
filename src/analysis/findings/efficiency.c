#include "analysis/findings/efficiency.h"

#include <math.h>

#include "analysis/findings/jobs.h"
#include "analysis/lives.h"
#include "model/crowd.h"
#include "model/quantity.h"

/* A thread that is no OpenMP worker shares the work if that takes this much of its life. */
#define WORKING_SHARE 0.02
/* One that awaits the others for this much of their lives only hands out the work. */
#define JOINING_SHARE 0.95

struct split {
	double all, useful; /* the latter outside MPI */
	double own;	    /* in the program's code, or waiting for its device */
	double imbalance, synchronising, startup;
	double signalled; /* waiting until another thread says so */
	bool has_openmp, has_threading;
};

static void add_metric(const struct result *result, const struct selection *selection,
		       struct split *splits, metric_id metric, struct split factors)
{
	struct cell_span cells = result_cells(result, metric);

	vector_each(cell, &cells) {
		double value = selection_has_node(selection, cell->node) ? cell->value : 0;
		splits[cell->location].own += factors.own * value;
		splits[cell->location].signalled += factors.signalled * value;
		splits[cell->location].startup += factors.startup * value;
		splits[cell->location].imbalance += factors.imbalance * value;
		splits[cell->location].synchronising += factors.synchronising * value;
	}
}

static void split_cell(struct split *split, const struct tree *tree, const struct cell *cell)
{
	const struct frame *frame = node_frame(tree, cell->node);
	bool is_threading =
		frame->paradigm == PARADIGM_OPENMP || frame->paradigm == PARADIGM_PTHREAD;

	split->all += cell->value;
	split->has_threading |= is_threading;
	/* A runtime's own helpers are in it too, but in no construct. */
	split->has_openmp |= frame->paradigm == PARADIGM_OPENMP &&
			     (frame->kind != FRAME_MARKER || frame_is_idleness(tree, frame));
	if (frame->paradigm == PARADIGM_MPI) {
		split->startup += frame_is_startup(tree, frame) ? cell->value : 0;
		return;
	}
	split->useful += cell->value;
	if (!is_threading)
		split->own += cell->value;
	else if (!frame_is_idleness(tree, frame))
		split->synchronising += cell->value;
}

/* By location. */
static struct split *split_time(const struct result *result, const struct selection *selection)
{
	static const metric_id imbalances[] = { METRIC_TEAM_BARRIER_WAIT,
						METRIC_IMPLICIT_BARRIER_WAIT, METRIC_TASK_WAIT,
						METRIC_THREAD_BARRIER_WAIT, METRIC_JOIN_WAIT };
	struct split *splits = allocate(result->locations.count, sizeof *splits);
	struct cell_span cells = result_cells(result, time_metric_of(result));
	struct cell_span idle = result_cells(result, METRIC_IDLE_THREADS);

	vector_each(cell, &cells)
		if (selection_has_node(selection, cell->node))
			split_cell(&splits[cell->location], &result->tree, cell);
	vector_each(cell, &idle)
		splits[cell->location].has_openmp = splits[cell->location].has_threading = true;
	for (size_t i = 0; i < COUNT_OF(imbalances); i++)
		add_metric(result, selection, splits, imbalances[i],
			   (struct split){ .imbalance = 1, .synchronising = -1 });
	add_metric(result, selection, splits, METRIC_TEAM_MANAGEMENT,
		   (struct split){ .own = -1, .synchronising = 1 });
	add_metric(result, selection, splits, METRIC_CONDITION_WAIT,
		   (struct split){ .signalled = 1 });
	add_metric(result, selection, splits, METRIC_SEMAPHORE_WAIT,
		   (struct split){ .signalled = 1 });
	add_metric(result, selection, splits, METRIC_FINALIZE_WAIT,
		   (struct split){ .startup = -1 });
	return splits;
}

/* The time of the threads that share the work. Each sum includes those before it. */
struct thread_time {
	size_t threads;
	double own, synchronised, parallel;
	double outside_mpi; /* as their ranks are, whether or not they exist just then */
};

/* The locations of one rank, from its first selected one on. */
struct rank {
	const struct result *result;
	const struct selection *working;
	const struct split *splits;
	location_id first, end;
};

static bool shares_work(const struct rank *rank, location_id id)
{
	const struct split *split = &rank->splits[id];

	return rank->result->locations.items[id].kind == LOCATION_THREAD &&
	       selection_has_location(rank->working, id) &&
	       (split->has_openmp || split->own > WORKING_SHARE * split->all);
}

/* Whether the rank's first thread works only before and after the others, and joins them between.
 */
static bool first_only_joins(const struct rank *rank)
{
	const struct location *locations = rank->result->locations.items;
	const struct split *split = &rank->splits[rank->first];
	double begin = INFINITY, end = -INFINITY;

	for (location_id id = rank->first + 1; id < rank->end; id++)
		if (shares_work(rank, id)) {
			begin = MIN(begin, locations[id].begin);
			end = MAX(end, locations[id].end);
		}
	return !split->has_openmp && begin < end &&
	       split->imbalance + split->signalled > JOINING_SHARE * (end - begin);
}

/* Threads that never synchronise may have nothing to do with each other. */
static void add_threads(struct thread_time *all, const struct rank *rank)
{
	scoped(vector_release) life_list lives = { 0 };
	double useful = rank->splits[rank->first].useful;
	struct split sum = { 0 };
	/* While a thread with no work of its own joins the others, all could work. */
	double joining = 0;

	for (location_id id = rank->first; id < rank->end; id++) {
		const struct location *location = &rank->result->locations.items[id];
		sum.has_threading |= rank->splits[id].has_threading;
		sum.has_openmp |= rank->splits[id].has_openmp;
		if (!shares_work(rank, id)) {
			joining = MAX(joining,
				      rank->splits[id].imbalance +
					      (id == rank->first ? rank->splits[id].signalled : 0));
			continue;
		}
		sum.own += rank->splits[id].own;
		if (id == rank->first && first_only_joins(rank)) {
			joining = rank->splits[id].imbalance + rank->splits[id].signalled;
			continue;
		}
		lives_add(&lives, location->begin, location->end);
		sum.synchronising += MAX(rank->splits[id].synchronising, 0);
		sum.imbalance += rank->splits[id].imbalance;
	}
	int width = most_living(&lives,
				sum.has_openmp ? 0 : WORKING_SHARE * rank->splits[rank->first].all);
	if (width < 2 || !sum.has_threading) {
		width = 1;
		sum = (struct split){ .own = useful };
	}
	double most = MAX(width * useful, sum.own);
	all->threads += width;
	all->outside_mpi += width * useful;
	all->own += sum.own;
	all->synchronised += MIN(sum.own + sum.synchronising, most);
	all->parallel +=
		MIN(MAX(sum.own + sum.synchronising + sum.imbalance, width * joining), most);
}

/* A worker that mostly sleeps is a part of its team all the same. */
static struct thread_time measure_threads(const struct result *result,
					  const struct selection *selection,
					  const struct split *splits)
{
	scoped(selection_release) struct selection working = { 0 };
	struct rank rank = { result, &working, splits };
	struct thread_time all = { 0 };

	deselect_dormant_threads(result, &working);
	for (location_id id = 0; working.locations && id < result->locations.count; id++)
		working.locations[id] = working.locations[id]
						? selection_has_location(selection, id)
						: splits[id].has_openmp;
	if (!working.locations)
		rank.working = selection;
	for (; rank.first < result->locations.count; rank.first = rank.end) {
		rank.end = rank.first + 1;
		if (!selection_has_location(selection, rank.first))
			continue;
		while (rank.end < result->locations.count &&
		       result->locations.items[rank.end].rank ==
			       result->locations.items[rank.first].rank)
			rank.end++;
		add_threads(&all, &rank);
	}
	return all;
}

/* Without their waits, as in a profile, nothing tells why threads do no work. */
static void add_thread_factors(struct efficiency *e, struct thread_time time, bool has_waits)
{
	e->threads = time.threads;
	e->of_threads = time.own / time.outside_mpi;
	e->parallel = e->of_ranks * e->of_threads;
	e->serial_code = has_waits ? time.parallel / time.outside_mpi : NAN;
	e->thread_balance = has_waits ? time.synchronised / time.parallel : NAN;
	e->synchronisation = has_waits ? time.own / time.synchronised : NAN;
}

/* By job, with `mean_useful` and `startup` still sums. */
static struct efficiency *measure_jobs(const struct result *result,
				       const struct selection *selection, const struct jobs *jobs,
				       const struct split *times)
{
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
		part->startup += times[id].startup;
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
	scoped(free_pointer) struct split *times = split_time(result, selection);
	scoped(free_pointer) struct efficiency *parts =
		measure_jobs(result, selection, &jobs, times);
	for (const struct efficiency *part = parts; part < parts + jobs.list.count; part++) {
		e.ranks += part->ranks;
		e.mean_useful += part->mean_useful;
		e.startup += part->startup;
		e.most_useful += part->most_useful * part->ranks;
		e.runtime += part->runtime * part->ranks;
	}
	if (e.most_useful <= 0)
		return (struct efficiency){ 0 };
	e.mean_useful /= e.ranks;
	e.startup /= e.ranks;
	e.most_useful /= e.ranks;
	e.runtime /= e.ranks;
	e.of_ranks = e.mean_useful / e.runtime;
	add_thread_factors(&e, measure_threads(result, selection, times), has_waits(result));
	e.load_balance = e.mean_useful / e.most_useful;
	e.communication = e.most_useful / e.runtime;

	double ideal = result->facts.ideal_seconds > 0 && !selection->nodes && jobs.list.count == 1
			       ? MIN(MAX(result->facts.ideal_seconds, e.most_useful), e.runtime)
			       : NAN;
	e.serialisation = e.most_useful / ideal;
	e.transfer = ideal / e.runtime;
	return e;
}
