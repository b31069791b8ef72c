#include "analysis/causes/imbalance.h"

#include "analysis/wait_kinds.h"
#include "model/outline.h"

#define BUSY_SHARE 0.05 /* of a thread's life */

/*
 * Samples are too few to compare line by line, so in a sampled trace the unit of comparison is a
 * function's call path. Otherwise it is the node.
 */
struct comparison {
	struct study *study;
	struct outline functions;
	const struct tree *tree; /* of the units */
	signed char work_sign[BUILTIN_METRIC_COUNT], busy_sign[BUILTIN_METRIC_COUNT];

	/* By unit. */
	double *critical, *work; /* the latter of one location */
	double *mean_busy, *impact, *impact_between;
	VECTOR(node_id) critical_units;
	double path_length;
};

static node_id unit_of(const struct comparison *comparison, node_id node)
{
	return comparison->functions.node_of ? comparison->functions.node_of[node] : node;
}

static double signed_value(const struct comparison *comparison, const signed char *signs,
			   const struct amount *amount)
{
	bool is_idle = amount->node && amount->node == comparison->study->idle_node;

	return amount->metric < BUILTIN_METRIC_COUNT && !is_idle
		       ? signs[amount->metric] * amount->value
		       : 0;
}

/* Whether a thread counts in means. Those that mostly sleep or wait for their siblings do not. */
static bool shares_work(const struct comparison *comparison, location_id id)
{
	const struct study *study = comparison->study;
	const struct track *track = &study->tracks[id];
	const struct location *location = &study->result->locations.items[id];
	double busy = 0, asleep = 0;

	if (location->kind == LOCATION_DEVICE_STREAM)
		return false;
	if (study->options->classic || track->communicates || track->teamwork.regions ||
	    track->teamwork.is_worker || (!location->thread && !track->steps.count))
		return true;
	vector_each(amount, &track->amounts) {
		enum paradigm paradigm = node_frame(&study->result->tree, amount->node)->paradigm;
		busy += paradigm == PARADIGM_USER && amount->metric == METRIC_TIME ? amount->value
										   : 0;
		asleep += paradigm == PARADIGM_USER && amount->metric == METRIC_BLOCKED_TIME
				  ? amount->value
				  : 0;
	}
	return busy - (track->steps.count > 2 ? 0 : asleep) >
	       BUSY_SHARE * (track->end - track->begin);
}

static void comparison_init(struct comparison *comparison, struct study *study)
{
	*comparison = (struct comparison){ study, .tree = &study->result->tree };
	if (study->trace->sampled) {
		outline_build(&comparison->functions, comparison->tree, DETAIL_FUNCTIONS,
			      NAMESAKES_APART);
		comparison->tree = &comparison->functions.tree;
	}
	comparison->work_sign[METRIC_TIME] = comparison->busy_sign[METRIC_TIME] = 1;
	comparison->busy_sign[METRIC_TEAM_MANAGEMENT] = -1;
	for (enum wait_kind kind = WAIT_NONE + 1; kind < WAIT_KIND_COUNT; kind++) {
		if (wait_kinds[kind].metric == METRIC_NONE)
			continue;
		comparison->busy_sign[wait_kinds[kind].metric] = -1;
		if (wait_treatment(kind, study->options->classic) >= WAIT_SYNCHRONISES)
			comparison->work_sign[wait_kinds[kind].metric] = -1;
	}

	size_t count = comparison->tree->nodes.count;
	comparison->critical = allocate(count, sizeof(double));
	comparison->work = allocate(count, sizeof(double));
	comparison->mean_busy = allocate(count, sizeof(double));
	comparison->impact = allocate(count, sizeof(double));
	comparison->impact_between = allocate(count, sizeof(double));
}

static void comparison_release(struct comparison *comparison)
{
	outline_release(&comparison->functions);
	free(comparison->critical);
	free(comparison->work);
	free(comparison->mean_busy);
	free(comparison->impact);
	free(comparison->impact_between);
	vector_release(&comparison->critical_units);
}

/* The work of devices is shared by ranks, however many queues it is in. */
static void sum_over_locations(struct comparison *comparison)
{
	const struct study *study = comparison->study;
	scoped(free_pointer) double *queue_busy =
		allocate(comparison->tree->nodes.count, sizeof *queue_busy);
	size_t actors = 0;

	for (location_id id = 0; id < study->location_count; id++) {
		bool counts = shares_work(comparison, id);
		bool is_queue = study->result->locations.items[id].kind == LOCATION_DEVICE_STREAM;
		actors += counts;
		vector_each(amount, &study->tracks[id].amounts) {
			node_id unit = unit_of(comparison, amount->node);
			if (is_queue)
				queue_busy[unit] +=
					signed_value(comparison, comparison->busy_sign, amount);
			if (counts)
				comparison->mean_busy[unit] +=
					signed_value(comparison, comparison->busy_sign, amount);
			if (amount->metric == METRIC_CRITICAL_PATH)
				comparison->critical[unit] += amount->value;
		}
	}
	for (node_id unit = 0; unit < comparison->tree->nodes.count; unit++) {
		comparison->mean_busy[unit] /= MAX(actors, 1);
		comparison->mean_busy[unit] += queue_busy[unit] / study->rank_count;
		comparison->path_length += comparison->critical[unit];
		if (comparison->critical[unit] > 0)
			vector_push(&comparison->critical_units, unit);
	}
}

/* The location's idle time goes to the code that the path has more of, and that it never ran. */
static void spread_headroom(struct comparison *comparison, double all_work)
{
	const double *critical = comparison->critical, *work = comparison->work;
	double excess = 0, foreign = 0, own_excess = 0;

	vector_each(unit, &comparison->critical_units) {
		double beyond = MAX(critical[*unit] - work[*unit], 0);
		excess += beyond;
		*(work[*unit] > 0 ? &own_excess : &foreign) += beyond;
	}
	double headroom = comparison->path_length - all_work;
	vector_each(unit, &comparison->critical_units) {
		double beyond = critical[*unit] - work[*unit];
		if (beyond > 0)
			comparison->impact[*unit] += headroom * beyond / excess;
		if (work[*unit] <= 0)
			comparison->impact_between[*unit] +=
				(headroom - own_excess) * beyond / foreign;
	}
}

static void compare_location(struct comparison *comparison, struct track *track)
{
	size_t count = track->amounts.count;
	double all_work = 0;

	vector_each(amount, &track->amounts) {
		double work = signed_value(comparison, comparison->work_sign, amount);
		comparison->work[unit_of(comparison, amount->node)] += work;
		all_work += work;
	}
	spread_headroom(comparison, all_work);
	for (size_t i = 0; i < count; i++) {
		struct amount amount = track->amounts.items[i];
		node_id unit = unit_of(comparison, amount.node);
		double work = signed_value(comparison, comparison->work_sign, &amount);
		if (comparison->work[unit] <= 0)
			continue;
		double critical = MIN(comparison->critical[unit] / comparison->work[unit], 1);
		track_count(track, METRIC_CRITICAL_ACTIVITIES, amount.node, work * critical);
		track_count(track, METRIC_NON_CRITICAL_ACTIVITIES, amount.node,
			    work * (1 - critical));
	}
	vector_each(amount, &track->amounts)
		comparison->work[unit_of(comparison, amount->node)] = 0;
}

/* `critical_below` and `mean_busy` include callees by now. */
static void share_by_path(const struct comparison *comparison, const double *critical_below,
			  struct track *track)
{
	for (size_t i = 0, count = track->amounts.count; i < count; i++) {
		struct amount path = track->amounts.items[i];
		node_id unit = unit_of(comparison, path.node);
		if (path.metric != METRIC_CRITICAL_PATH)
			continue;
		double part = path.value / comparison->critical[unit];
		double impact = MAX(comparison->impact[unit], 0) * part;
		double between = MIN(MAX(comparison->impact_between[unit], 0) * part, impact);
		track_count(track, METRIC_IMBALANCE_IMPACT, path.node, impact);
		track_count(track, METRIC_INTER_PARTITION_IMBALANCE, path.node, between);
		track_count(track, METRIC_INTRA_PARTITION_IMBALANCE, path.node, impact - between);
		track_count(track, METRIC_CRITICAL_IMBALANCE, path.node,
			    path.value *
				    MAX(1 - comparison->mean_busy[unit] / critical_below[unit], 0));
	}
}

void count_imbalance(struct study *study)
{
	scoped(comparison_release) struct comparison comparison;

	comparison_init(&comparison, study);
	sum_over_locations(&comparison);
	for (location_id id = 0; id < study->location_count; id++)
		if (shares_work(&comparison, id))
			compare_location(&comparison, &study->tracks[id]);

	double *critical_below = comparison.work;
	vector_each(unit, &comparison.critical_units)
		critical_below[*unit] = comparison.critical[*unit];
	include_callees(comparison.tree, critical_below);
	include_callees(comparison.tree, comparison.mean_busy);
	for (location_id id = 0; id < study->location_count; id++)
		share_by_path(&comparison, critical_below, &study->tracks[id]);
}
