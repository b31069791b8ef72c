/*
 * The size of a trace. Each step into or out of a region is one number, the time since the step
 * before, and so longer the longer that is. The step's path is stored only where it is a surprise.
 */
#include <string.h>

#include "format/regions.h"
#include "import/signature.h"
#include "model/crowd.h"
#include "report/score/regions.h"

static const double CALL_BYTES = 7, SAMPLE_BYTES = 9, SAMPLES_PER_SECOND = 250;
static const double COUNTER_BYTES = 12; /* for a region, at each sample that it has run since */
static const double SPAN_BYTES = 8.8, SUM_BYTES = 3.3; /* a wait or task: whole, and in a sum */
static const double LAP_BYTES = 4; /* for the first step in a task, and the first after it */
static const double PATH_BYTES = 16, THREAD_BYTES = 300, RANK_BYTES = 1500;
static const double TICK_SECONDS = 6e-9, CALL_SECONDS = 50e-9, COUNTER_SECONDS = 0.5e-6;

/* One region at one call path, in the location at hand. */
struct use {
	double visits, untimed_visits, inner_visits, inner_untimed_visits;
	double seconds, inclusive_seconds;
	bool is_listed;
};

struct estimator {
	struct score *score;
	const struct result *result;
	struct score_regions regions;
	unsigned counters;
	double call_bytes;	 /* of one call, in the location at hand */
	bool has_steps_in_tasks; /* that location */
	struct use *uses;	 /* by node */
	VECTOR(node_id) listed;	 /* those in use */
	double *rank_bytes;	 /* by row, of the rank at hand */
	VECTOR(uint32_t) rank_rows;
};

static node_id outer_region(const struct estimator *estimator, node_id region)
{
	return estimator->regions.region[node_parent(&estimator->result->tree, region)];
}

/* The body of a parallel region or task has its function's frame, but is no visit of it. */
static node_id visited_outer_region(const struct estimator *estimator, node_id region)
{
	do
		region = outer_region(estimator, region);
	while (region && estimator->uses[region].visits == 0);
	return region;
}

static struct use *use_of(struct estimator *estimator, node_id node)
{
	node_id region = estimator->regions.region[node];

	for (node_id at = region; !estimator->uses[at].is_listed;
	     at = outer_region(estimator, at)) {
		estimator->uses[at].is_listed = true;
		vector_push(&estimator->listed, at);
	}
	return &estimator->uses[region];
}

/* The times between steps vary, so the size changes gradually at each further byte. */
static double step_bytes(const struct use *use)
{
	double steps = MAX(use->visits + use->inner_visits, 1);
	double ticks =
		(use->seconds / steps + (use->untimed_visits > 0) * TIMED_VISIT_SECONDS / 2) /
		TICK_SECONDS;
	double bytes = 1;

	for (int bits = 4; bits < 40; bits += 7)
		bytes += 1 / (1 + pow(ldexp(1, bits) / ticks, 6));
	return bytes;
}

/* A call that comes once in each visit is foreseen; one in a loop or a branch is at times not. */
static double surprises(const struct use *use, const struct use *outer)
{
	double occasions = MAX(outer->visits, 1), share = use->visits / occasions;

	return 2 * occasions * (share > 2 ? 1 : fabs(share - round(share)) * 2);
}

static bool is_instrumented(const struct score_row *row)
{
	return row->group == USR_GROUP || row->group == COM_GROUP;
}

static bool is_call(const struct estimator *estimator, node_id region)
{
	return region &&
	       !is_instrumented(&estimator->score->rows.items[estimator->regions.row[region]]);
}

static bool is_task(const struct estimator *estimator, node_id region)
{
	const struct tree *tree = &estimator->result->tree;

	return starts_with(tree_text(tree, node_frame(tree, region)->name), TASK_PREFIX);
}

/*
 * Brief waits and tasks are summed until the next step, so beside throttled functions a run keeps
 * far fewer than a trace would. A step inside a task has it written whole, and the wait around it.
 */
static double call_bytes(const struct estimator *estimator, node_id region)
{
	const struct use *use = &estimator->uses[region];
	const struct use *outer = &estimator->uses[visited_outer_region(estimator, region)];
	double holding = is_task(estimator, region) ? MIN(use->visits, use->inner_visits) : 0;
	double unsummed =
		use->inner_untimed_visits + outer->inner_untimed_visits + outer->untimed_visits;
	double each = holding > 0 || estimator->has_steps_in_tasks ? SPAN_BYTES : SUM_BYTES;

	return MAX(use->visits * estimator->call_bytes, MIN(use->visits, unsummed) * each) +
	       holding * LAP_BYTES;
}

static double trace_bytes(const struct estimator *estimator, node_id region, double samples)
{
	const struct use *use = &estimator->uses[region];
	const struct use *outer = &estimator->uses[visited_outer_region(estimator, region)];
	double path_bytes = estimator->listed.count < 32 ? 1 : 2;

	if (!region)
		return THREAD_BYTES +
		       samples * (SAMPLE_BYTES + COUNTER_BYTES * estimator->counters);
	if (is_call(estimator, region))
		return (use->visits > 0) * PATH_BYTES + call_bytes(estimator, region);
	return (use->visits > 0) * 3 * PATH_BYTES +
	       use->visits * (step_bytes(use) + step_bytes(outer)) +
	       surprises(use, outer) * path_bytes +
	       COUNTER_BYTES * estimator->counters * MIN(use->visits, samples);
}

static bool is_tiny(const struct use *use, const struct score_row *row)
{
	return is_instrumented(row) &&
	       use->inclusive_seconds < use->visits * TINY_TICKS * TICK_SECONDS;
}

/* The share of the tiny functions' visits that the location times before it throttles them. */
static double timed_share(const struct estimator *estimator, bool with_filter)
{
	double visits = 0;

	vector_each(region, &estimator->listed) {
		const struct score_row *row =
			&estimator->score->rows.items[estimator->regions.row[*region]];
		if (is_instrumented(row) && !(with_filter && row->is_filtered))
			visits += estimator->uses[*region].visits;
	}
	return visits > FREE_TIMED_VISITS ? FREE_TIMED_VISITS / visits : 1;
}

static void add_costs(const struct estimator *estimator, struct score_estimate *estimate,
		      const struct use *use, const struct score_row *row, double bytes,
		      double share)
{
	double timed_seconds =
		is_instrumented(row)
			? TIMED_VISIT_SECONDS + 2 * COUNTER_SECONDS * estimator->counters
			: CALL_SECONDS;
	double timed = is_tiny(use, row)
			       ? MIN(use->visits, use->visits * share + VISITS_PER_JUDGEMENT)
			       : use->visits;

	estimate->throttled_bytes += timed < use->visits ? bytes * timed / use->visits : bytes;
	estimate->overhead_seconds += use->visits * timed_seconds;
	estimate->throttled_overhead_seconds +=
		timed * timed_seconds + (use->visits - timed) * COUNTED_VISIT_SECONDS;
}

static int descending(const void *left, const void *right)
{
	return COMPARE(*(const node_id *)right, *(const node_id *)left);
}

static void sum_inner_regions(struct estimator *estimator)
{
	vector_sort(&estimator->listed, descending);
	estimator->has_steps_in_tasks = false;
	vector_each(region, &estimator->listed) {
		struct use *use = &estimator->uses[*region],
			   *outer = &estimator->uses[outer_region(estimator, *region)];
		estimator->has_steps_in_tasks |=
			is_task(estimator, *region) && use->inner_untimed_visits > 0;
		use->inclusive_seconds += use->seconds;
		outer->inclusive_seconds += *region ? use->inclusive_seconds : 0;
		outer = &estimator->uses[visited_outer_region(estimator, *region)];
		outer->inner_visits += *region ? use->visits : 0;
		outer->inner_untimed_visits += *region ? use->untimed_visits : 0;
	}
}

static void add_rank_bytes(struct estimator *estimator, uint32_t row, double bytes)
{
	if (estimator->rank_bytes[row] == 0)
		vector_push(&estimator->rank_rows, row);
	estimator->rank_bytes[row] += bytes;
}

/* Calls are recorded in every run, so an experiment knows what they take. */
static double bytes_per_call(const struct estimator *estimator, const struct location *location)
{
	double calls = 0;

	vector_each(region, &estimator->listed)
		if (is_call(estimator, *region))
			calls += estimator->uses[*region].visits;
	return location->call_kib && calls > 0 ? 1024.0 * location->call_kib / calls : CALL_BYTES;
}

static void finish_location(struct estimator *estimator, const struct location *location,
			    double samples)
{
	struct score *score = estimator->score;

	estimator->call_bytes = bytes_per_call(estimator, location);
	sum_inner_regions(estimator);
	if (estimator->result->facts.is_profile)
		samples = MAX(estimator->uses[ROOT_NODE].inclusive_seconds, 0) * SAMPLES_PER_SECOND;

	double whole_share = timed_share(estimator, false),
	       kept_share = timed_share(estimator, true);
	vector_each(region, &estimator->listed) {
		const struct use *use = &estimator->uses[*region];
		struct score_row *row = &score->rows.items[estimator->regions.row[*region]];
		double bytes = trace_bytes(estimator, *region, samples);

		row->sums.visits += use->visits;
		row->sums.seconds += use->seconds;
		add_rank_bytes(estimator, estimator->regions.row[*region], bytes);
		add_costs(estimator, &score->whole, use, row, bytes, whole_share);
		if (!row->is_filtered)
			add_costs(estimator, &score->kept, use, row, bytes, kept_share);
	}
	vector_each(region, &estimator->listed)
		estimator->uses[*region] = (struct use){ 0 };
	estimator->listed.count = 0;
}

static void add_bytes(struct score_sums *sums, double bytes)
{
	sums->bytes += bytes;
	sums->largest_bytes = MAX(sums->largest_bytes, bytes);
}

static void finish_rank(struct estimator *estimator)
{
	struct score *score = estimator->score;
	double whole[GROUP_COUNT] = { 0 }, kept[GROUP_COUNT] = { 0 }, filtered = 0;

	add_rank_bytes(estimator, estimator->regions.row[ROOT_NODE], RANK_BYTES);
	score->whole.throttled_bytes += RANK_BYTES;
	score->kept.throttled_bytes += RANK_BYTES;
	vector_each(index, &estimator->rank_rows) {
		struct score_row *row = &score->rows.items[*index];
		double bytes = round(estimator->rank_bytes[*index]),
		       left = row->is_filtered ? 0 : bytes;

		estimator->rank_bytes[*index] = 0;
		add_bytes(&row->sums, bytes);
		whole[ALL_GROUP] += bytes;
		whole[row->group] += bytes;
		kept[ALL_GROUP] += left;
		kept[row->group] += left;
		filtered += bytes - left;
	}
	estimator->rank_rows.count = 0;
	for (unsigned group = 0; group < GROUP_COUNT; group++) {
		add_bytes(&score->whole.groups[group], whole[group]);
		add_bytes(&score->kept.groups[group], kept[group]);
	}
	add_bytes(&score->filtered, filtered);
}

/* Takes the next cell off `cells` if it is of that location. */
static const struct cell *next_cell(struct cell_span *cells, location_id location)
{
	if (!cells->count || cells->items->location != location)
		return NULL;
	cells->count--;
	return cells->items++;
}

static void estimate(struct estimator *estimator)
{
	const struct result *result = estimator->result;
	struct cell_span time = result_cells(result, METRIC_TIME),
			 visits = result_cells(result, METRIC_VISITS);
	struct cell_span untimed = result_cells(result, METRIC_UNTIMED_VISITS),
			 samples = result_cells(result, METRIC_SAMPLES);
	const struct cell *cell;
	scoped(selection_release) struct selection working = { 0 };

	deselect_dormant_threads(result, &working);
	for (location_id id = 0; id < result->locations.count; id++) {
		double sample_count = 0;

		use_of(estimator, ROOT_NODE);
		while ((cell = next_cell(&time, id)))
			if (selection_has_location(&working, id) ||
			    estimator->regions.region[cell->node])
				use_of(estimator, cell->node)->seconds += cell->value;
		while ((cell = next_cell(&visits, id)))
			use_of(estimator, cell->node)->visits += cell->value;
		while ((cell = next_cell(&untimed, id)))
			use_of(estimator, cell->node)->untimed_visits += cell->value;
		while ((cell = next_cell(&samples, id)))
			sample_count += cell->value;
		finish_location(estimator, &result->locations.items[id], sample_count);
		if (id + 1 == result->locations.count ||
		    result->locations.items[id + 1].rank != result->locations.items[id].rank)
			finish_rank(estimator);
	}
}

static void add_row(struct score_sums *sums, const struct score_row *row)
{
	sums->visits += row->sums.visits;
	sums->seconds += row->sums.seconds;
}

void score_compute(struct score *score, const struct result *result, struct filter filter,
		   unsigned counters)
{
	struct estimator estimator = { score, result, .counters = counters };

	score_regions_find(&estimator.regions, score, result, filter);
	estimator.uses = allocate(result->tree.nodes.count, sizeof *estimator.uses);
	estimator.rank_bytes = allocate(score->rows.count, sizeof *estimator.rank_bytes);
	estimate(&estimator);
	vector_each(row, &score->rows) {
		add_row(&score->whole.groups[ALL_GROUP], row);
		add_row(&score->whole.groups[row->group], row);
		add_row(row->is_filtered ? &score->filtered : &score->kept.groups[ALL_GROUP], row);
		if (!row->is_filtered)
			add_row(&score->kept.groups[row->group], row);
	}
	score_regions_release(&estimator.regions);
	free(estimator.uses);
	free(estimator.rank_bytes);
	vector_release(&estimator.listed);
	vector_release(&estimator.rank_rows);
}

void score_release(struct score *score)
{
	vector_each(row, &score->rows) {
		free(row->name);
		vector_release(&row->other_symbols);
	}
	vector_release(&score->rows);
}
