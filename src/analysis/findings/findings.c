#include <string.h>

#include "analysis/findings/efficiency.h"
#include "analysis/findings/inquiry.h"
#include "analysis/findings/spin_loops.h"
#include "model/crowd.h"

#define LITTLE_GAIN 0.05 /* of the wall time */

/* It takes more to call it an imbalance if the ranks take turns, as jitter makes them do. */
static bool has_much_to_gain(const struct inquiry *inquiry)
{
	vector_each(finding, &inquiry->findings)
		if (finding->saving >= (finding->moves ? JITTER : LITTLE_GAIN) * inquiry->wall)
			return true;
	return false;
}

static void examine_waits(struct inquiry *inquiry)
{
	inquiry->short_of_cores = is_short_of_cores(inquiry);
	find_device_stalls(inquiry);
	find_contention(inquiry);
	find_gil_contention(inquiry);
	find_imbalances(inquiry);
	find_stragglers(inquiry);
	find_spinning(inquiry);
	if (!inquiry->short_of_cores)
		find_idle_threads(inquiry);
	if (!inquiry->short_of_cores && !inquiry->has_hidden_waits && !has_much_to_gain(inquiry) &&
	    !say_if_mostly_startup(inquiry))
		say_if_balanced(inquiry);
	/* A message takes as long as its other end is without a core. */
	if (inquiry->short_of_cores) {
		report_lack_of_cores(inquiry);
		return;
	}
	find_tolls(inquiry);
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return a->saving != b->saving ? COMPARE(b->saving, a->saving) : strcmp(a->text, b->text);
}

static double *count_idle_workers(const struct result *result)
{
	const struct selection all = { 0 };

	if (!result_cells(result, METRIC_IDLE_THREADS).count)
		return NULL;
	double *idle =
		quantity_by_node(result, quantity_of_metric(result, METRIC_IDLE_THREADS), &all);
	scoped(free_pointer) double *time =
		quantity_by_node(result, quantity_of_metric(result, METRIC_TIME), &all);
	for (node_id node = 0; node < result->tree.nodes.count; node++)
		idle[node] = time[node] > 0 ? idle[node] / time[node] : 0;
	return idle;
}

/* Threads that are known to work together count as far as they live at the same time. */
static size_t count_sharers(const struct result *result, const struct selection *working)
{
	struct efficiency efficiency = efficiency_of(result, &(struct selection){ 0 });

	if (efficiency.threads > efficiency.ranks ||
	    result_cells(result, METRIC_PTHREAD_TIME).count)
		return MAX(efficiency.threads, 1);
	return selected_thread_count(result, working);
}

/* Takes `by_node` over, and returns its sums by node of the outline, with callees. */
static double *sum_below(const struct inquiry *inquiry, double *by_node)
{
	double *sums = outline_sums(&inquiry->functions, inquiry->tree, by_node);

	include_callees(&inquiry->functions.tree, sums);
	free(by_node);
	return sums;
}

/* Recursion counts once, and the root has all. */
static struct function_sums *sum_functions(const struct inquiry *inquiry)
{
	const struct tree *tree = &inquiry->functions.tree;
	scoped(free_pointer) double *work = sum_below(inquiry, work_by_node(inquiry));
	scoped(free_pointer) frame_id *frames = frames_by_node(tree);
	scoped(free_pointer) node_id *outermost =
		outermost_by_key(tree, frames, tree->frames.count);
	struct function_sums *sums = allocate(tree->frames.count, sizeof *sums);

	for (node_id node = 0; node < tree->nodes.count; node++)
		if (outermost[node] == node) {
			sums[frames[node]].time += inquiry->time_below[node];
			sums[frames[node]].work += work[node];
		}
	return sums;
}

static void inquiry_start(struct inquiry *inquiry)
{
	const struct result *result = inquiry->result;
	scoped(selection_release) struct selection working = { 0 };

	deselect_dormant_threads(result, &working);
	inquiry->ranks = selected_rank_count(result, &working);
	inquiry->threads = count_sharers(result, &working);
	inquiry->idle_workers = count_idle_workers(result);
	inquiry->spinning = find_spin_loops(result);
	jobs_find(&inquiry->jobs, result);
	outline_build(&inquiry->functions, inquiry->tree, DETAIL_FUNCTIONS, NAMESAKES_APART);
	inquiry->time_below = sum_below(
		inquiry,
		quantity_by_node(result, quantity_of_metric(result, time_metric_of(result)),
				 &(struct selection){ 0 }));
	inquiry->sums = sum_functions(inquiry);
}

/* Leaves the findings. */
static void inquiry_release(struct inquiry *inquiry)
{
	free(inquiry->idle_workers);
	free(inquiry->spinning);
	free(inquiry->time_below);
	free(inquiry->sums);
	tally_release(&inquiry->savings);
	jobs_release(&inquiry->jobs);
	outline_release(&inquiry->functions);
}

finding_list findings_make(const struct result *result, const struct selection *selection,
			   const struct code_roles *roles)
{
	scoped(inquiry_release) struct inquiry inquiry = { result, &result->tree, selection, roles,
							   .wall = result->facts.wall_seconds };

	if (!selected_location_count(result, selection) || inquiry.wall <= 0)
		return inquiry.findings;
	inquiry_start(&inquiry);
	if (result->facts.is_profile)
		examine_profile(&inquiry);
	else
		examine_waits(&inquiry);
	if (!has_much_to_gain(&inquiry) && !inquiry.is_bound_by_devices)
		say_where_time_goes(&inquiry);
	say_if_mostly_asleep(&inquiry);
	vector_sort(&inquiry.findings, compare_findings);
	return inquiry.findings;
}

void findings_release(finding_list *findings)
{
	vector_each(finding, findings)
		free(finding->text);
	vector_release(findings);
}
