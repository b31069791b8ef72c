#include <math.h>
#include <string.h>

#include "analysis/findings/efficiency.h"
#include "analysis/findings/hot_spots.h"
#include "analysis/findings/inquiry.h"
#include "base/amounts.h"
#include "model/crowd.h"

/* Shares of the wall time. */
#define MUCH_TOLL 0.1
#define MUCH_SLEEP 0.25
#define LITTLE_GAIN 0.05
#define MUCH_STARTUP 0.5
#define HOT_SHARE 0.05
#define JITTER 0.1

static double total_of(const struct inquiry *inquiry, metric_id metric,
		       const struct selection *selection)
{
	return quantity_total(inquiry->result, quantity_of_metric(inquiry->result, metric),
			      selection);
}

static double *metric_by_node(const struct inquiry *inquiry, metric_id metric)
{
	return quantity_by_node(inquiry->result, quantity_of_metric(inquiry->result, metric),
				inquiry->selection);
}

/* What the calls of one runtime take apart from waiting. */
struct toll {
	enum derived_quantity quantity;
	const char *kind, *sharer, *runtime, *fix;
};

static const struct toll transfer = { QUANTITY_COMMUNICATING, "transfer", "rank", "MPI",
				      "Avoiding that traffic or overlapping it with work" };
static const struct toll threading = { QUANTITY_MANAGEMENT, "management", "thread",
				       "the threading runtime",
				       "Giving threads more work between those calls" };

static void find_toll(struct inquiry *inquiry, const struct toll *toll, size_t sharers)
{
	const struct tree *tree = inquiry->tree;
	scoped(free_pointer) double *seconds = quantity_by_node(
		inquiry->result, quantity_derived(toll->quantity), inquiry->selection);
	scoped(free_pointer) double *visits = metric_by_node(inquiry, METRIC_VISITS);
	scoped(vector_release) text_buffer text = { 0 };
	double total = 0, calls = 0;
	node_id largest = ROOT_NODE;

	for (node_id node = 1; node < tree->nodes.count; node++) {
		const struct frame *frame = node_frame(tree, node);
		bool is_mpi = frame->paradigm == PARADIGM_MPI && !frame_is_startup(tree, frame);
		if (toll == &transfer ? !is_mpi
				      : seconds[node] <= 0 || frame->paradigm == PARADIGM_MPI ||
						frame->paradigm == PARADIGM_GPU_CALL)
			continue;
		total += seconds[node] / sharers;
		calls += visits[node] / sharers;
		if (!largest || seconds[node] > seconds[largest])
			largest = node;
	}
	if (!largest || total < MUCH_TOLL * inquiry->wall)
		return;
	buffer_add_format(&text, "Apart from waiting, the %s%s spends %s in ",
			  sharers > 1 ? "average " : "", toll->sharer, seconds_text(total).text);
	if (calls >= 1 && visits[largest] > 0)
		buffer_add_format(&text, "%s calls of ", count_text(round(calls)).text);
	buffer_add_format(&text, "%s, %s of it", toll->runtime,
			  percent_text(seconds[largest] / sharers / total).text);
	add_whereabouts(&text, inquiry, largest);
	add_finding(inquiry, (struct finding){ toll->kind, .saving = total, .cause_node = largest },
		    &text, toll->fix);
}

/* Even work jitters from step to step, so it takes more to call that an imbalance. */
static bool has_much_to_gain(const struct inquiry *inquiry)
{
	vector_each(finding, &inquiry->findings)
		if (finding->saving >= (finding->moves ? JITTER : LITTLE_GAIN) * inquiry->wall)
			return true;
	return false;
}

/* Such a run is too short to say anything about its balance. */
static bool say_if_mostly_startup(struct inquiry *inquiry)
{
	scoped(free_pointer) double *seconds = quantity_by_node(
		inquiry->result, quantity_derived(QUANTITY_MANAGEMENT), inquiry->selection);
	scoped(vector_release) text_buffer text = { 0 };
	double startup = 0;

	for (node_id node = 1; node < inquiry->tree->nodes.count; node++)
		if (frame_is_startup(inquiry->tree, node_frame(inquiry->tree, node)))
			startup += seconds[node];
	startup /= selected_rank_count(inquiry->result, inquiry->selection);
	if (startup < MUCH_STARTUP * inquiry->wall)
		return false;
	buffer_add_format(
		&text,
		"Starting and ending MPI takes %s of this run, so there is little to gain "
		"in the rest. A longer run would tell more.",
		percent_text(startup / inquiry->wall).text);
	keep_finding(inquiry, (struct finding){ "startup" }, &text);
	return true;
}

/* All ranks share the waiting, and those of their other threads that wait at all. */
static double waiting_per_thread(const struct inquiry *inquiry)
{
	const struct result *result = inquiry->result;
	const struct quantity waiting = quantity_derived(QUANTITY_WAITING);
	scoped(vector_release) cell_list cells =
		quantity_cells(result, &waiting, inquiry->selection);
	scoped(tally_release) struct tally waiters = { 0 };

	vector_each(cell, &cells)
		if (topic_of(result, cell->metric) == TOPIC_IMBALANCE)
			tally_add(&waiters, cell->location,
				  cell->value * turns(inquiry, cell->location));
	return waiters.total /
	       MAX(waiters.entries.count, selected_rank_count(result, inquiry->selection));
}

static void say_if_balanced(struct inquiry *inquiry)
{
	const struct result *result = inquiry->result;
	double saving = waiting_per_thread(inquiry);
	scoped(vector_release) text_buffer text = { 0 };

	if ((inquiry->ranks < 2 && saving <= 0) || !result->facts.calls || result->facts.incomplete)
		return;
	bool balanced = saving < JITTER * inquiry->wall;
	if (balanced && inquiry->savings.total > 0)
		return; /* it would contradict the imbalance that was found */
	buffer_add_text(
		&text,
		balanced ? "The work is well balanced, so there is little to gain from spreading it"
			 : "The waits have many small causes");
	buffer_add_format(&text, ": removing every wait would save up to %s of %s.",
			  seconds_text(saving).text, seconds_text(inquiry->wall).text);
	keep_finding(inquiry, (struct finding){ "balance", .saving = saving, .moves = true },
		     &text);
}

/* It names no fix, as only the author can tell what faster code would gain. */
static void say_where_time_goes(struct inquiry *inquiry)
{
	const struct tree *tree = inquiry->tree;
	struct quantity computing = quantity_derived(QUANTITY_COMPUTING);
	scoped(free_pointer) double *seconds =
		quantity_by_node(inquiry->result, computing, inquiry->selection);
	scoped(vector_release) hot_spot_list spots =
		hot_spots_find(inquiry->result, &inquiry->functions, inquiry->roles, seconds, 1);
	double time = total_of(inquiry, time_metric_of(inquiry->result), inquiry->selection);
	scoped(vector_release) text_buffer text = { 0 };

	if (!spots.count || time <= 0 || spots.items->value < HOT_SHARE * time)
		return;
	const struct frame *place = &tree->frames.items[spots.items->place];
	buffer_add_format(
		&text, "The hottest code, with %s of the computing, is ",
		percent_text(spots.items->value /
			     quantity_total(inquiry->result, computing, inquiry->selection))
			.text);
	add_frame_name(&text, tree, spots.items->function);
	if (spots.items->caller) {
		buffer_add_text(&text, ", called from ");
		add_frame_name(&text, tree, spots.items->caller);
	} else if (spots.items->place) {
		buffer_add_format(&text, " (%s)", tree_text(tree, place->name));
	}
	bool knows_loop = place->kind == FRAME_LOOP && !spots.items->caller &&
			  !inquiry->result->facts.is_profile;
	if (knows_loop && place->vector_bits)
		buffer_add_format(&text, ". That loop is vectorised, %u bits wide",
				  place->vector_bits);
	else if (knows_loop)
		buffer_add_text(&text, ". That loop is not vectorised");
	buffer_add_text(&text, ".");
	keep_finding(inquiry, (struct finding){ "hot spot" }, &text);
}

/* Nor does this: whether a sleep or a read can go is the author's to say. */
static void say_if_mostly_asleep(struct inquiry *inquiry)
{
	const struct tree *tree = inquiry->tree;
	scoped(free_pointer) double *blocked = metric_by_node(inquiry, METRIC_BLOCKED_TIME);
	scoped(free_pointer) double *spent = metric_by_node(inquiry, METRIC_TIME);
	double time = total_of(inquiry, METRIC_TIME, inquiry->selection);
	scoped(tally_release) struct tally calls = { 0 };
	scoped(vector_release) text_buffer text = { 0 };

	for (node_id node = 1; node < tree->nodes.count; node++)
		if (blocked[node] > 0 && node_frame(tree, node)->paradigm == PARADIGM_USER)
			tally_add(&calls, node, MIN(blocked[node], spent[node]));
	if (time <= 0 || calls.total < MUCH_SLEEP * time)
		return;

	struct tally_entry longest = tally_largest(&calls);
	buffer_add_format(
		&text,
		"For %s of the time, threads sleep or wait for files, descriptors or each "
		"other, %s of it in ",
		percent_text(calls.total / time).text,
		percent_text(longest.sum / calls.total).text);
	add_call(&text, inquiry, longest.key);
	buffer_add_text(&text, ".");
	keep_finding(inquiry, (struct finding){ "blocked", .cause_node = longest.key }, &text);
}

static void examine_waits(struct inquiry *inquiry)
{
	inquiry->short_of_cores = is_short_of_cores(inquiry);
	find_device_stalls(inquiry);
	find_contention(inquiry);
	find_imbalances(inquiry);
	find_stragglers(inquiry);
	if (!inquiry->short_of_cores)
		find_idle_threads(inquiry);
	if (!inquiry->short_of_cores && !has_much_to_gain(inquiry) &&
	    !say_if_mostly_startup(inquiry))
		say_if_balanced(inquiry);
	/* A message takes as long as its other end is without a core. */
	if (inquiry->short_of_cores) {
		report_lack_of_cores(inquiry);
		return;
	}
	find_toll(inquiry, &transfer, selected_rank_count(inquiry->result, inquiry->selection));
	find_toll(inquiry, &threading,
		  MAX(efficiency_of(inquiry->result, inquiry->selection).threads, 1));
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

finding_list findings_make(const struct result *result, const struct selection *selection,
			   const struct code_roles *roles)
{
	struct inquiry inquiry = { result, &result->tree, selection, roles,
				   .wall = result->facts.wall_seconds };
	scoped(selection_release) struct selection working = { 0 };

	if (!selected_location_count(result, selection) || inquiry.wall <= 0)
		return inquiry.findings;
	deselect_dormant_threads(result, &working);
	inquiry.ranks = selected_rank_count(result, &working);
	inquiry.threads = count_sharers(result, &working);
	inquiry.idle_workers = count_idle_workers(result);
	jobs_find(&inquiry.jobs, result);
	outline_build(&inquiry.functions, inquiry.tree, DETAIL_FUNCTIONS, NAMESAKES_APART);

	if (result->facts.is_profile)
		examine_profile(&inquiry);
	else
		examine_waits(&inquiry);
	if (!has_much_to_gain(&inquiry) && !inquiry.is_bound_by_devices)
		say_where_time_goes(&inquiry);
	say_if_mostly_asleep(&inquiry);
	vector_sort(&inquiry.findings, compare_findings);
	free(inquiry.idle_workers);
	tally_release(&inquiry.savings);
	jobs_release(&inquiry.jobs);
	outline_release(&inquiry.functions);
	return inquiry.findings;
}

void findings_release(finding_list *findings)
{
	vector_each(finding, findings)
		free(finding->text);
	vector_release(findings);
}
