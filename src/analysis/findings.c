#include <math.h>
#include <string.h>

#include "analysis/findings_inquiry.h"
#include "analysis/hot_spots.h"
#include "base/amounts.h"
#include "model/crowd.h"
#include "model/short_name.h"

/* Shares of the wall time. */
#define MUCH_TRANSFER 0.1
#define MUCH_SLEEP 0.25
#define LITTLE_GAIN 0.05
#define MUCH_STARTUP 0.5
#define HOT_SHARE 0.05
#define JITTER 0.1

static void add_frame_name(text_buffer *text, const struct tree *tree, frame_id frame)
{
	scoped(free_pointer) char *name =
		spoken_name(tree_text(tree, tree->frames.items[frame].name));

	buffer_add_text(text, frame ? name : NO_CALL_PATH);
}

void add_name(text_buffer *text, const struct tree *tree, node_id node)
{
	add_frame_name(text, tree, tree->nodes.items[node].frame);
}

void add_call(text_buffer *text, const struct inquiry *inquiry, node_id node)
{
	const struct tree *tree = inquiry->tree;
	node_id function = node_function(tree, node), site = node_parent(tree, function);
	node_id caller = inquiry->roles->owner[site];

	add_name(text, tree, function);
	if (!caller)
		return;
	buffer_add_text(text, ", called from ");
	add_name(text, tree, caller);
	if (node_frame(tree, site)->kind == FRAME_LINE && node_frame(tree, site)->line &&
	    node_function(tree, site) == caller)
		buffer_add_format(text, " (%s)", node_name(tree, site));
}

void keep_finding(struct inquiry *inquiry, struct finding finding, text_buffer *text)
{
	finding.text = text_copy(buffer_text(text));
	vector_push(&inquiry->findings, finding);
}

void add_finding(struct inquiry *inquiry, struct finding finding, text_buffer *text,
		 const char *fix)
{
	finding.saving = MIN(finding.saving, inquiry->wall);
	if (finding.saving <= LEAST_SAVING * inquiry->wall)
		return;
	buffer_add_format(text, ". %s would save up to %s of %s.", fix,
			  seconds_text(finding.saving).text, seconds_text(inquiry->wall).text);
	keep_finding(inquiry, finding, text);
}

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

/* Time in one MPI call that is not waiting: latency, bandwidth and the library's own work. */
static void find_costly_transfer(struct inquiry *inquiry)
{
	const struct tree *tree = inquiry->tree;
	scoped(free_pointer) double *seconds = quantity_by_node(
		inquiry->result, quantity_derived(QUANTITY_COMMUNICATING), inquiry->selection);
	scoped(free_pointer) double *visits = metric_by_node(inquiry, METRIC_VISITS);
	size_t ranks = selected_rank_count(inquiry->result, inquiry->selection);
	scoped(vector_release) text_buffer text = { 0 };
	double total = 0, calls = 0;
	node_id largest = ROOT_NODE;

	for (node_id node = 1; node < tree->nodes.count; node++) {
		const struct frame *frame = node_frame(tree, node);
		if (frame->paradigm != PARADIGM_MPI || frame_is_startup(tree, frame))
			continue;
		total += seconds[node] / ranks;
		calls += visits[node] / ranks;
		if (!largest || seconds[node] > seconds[largest])
			largest = node;
	}
	if (!largest || total < MUCH_TRANSFER * inquiry->wall)
		return;
	buffer_add_format(&text, "Apart from waiting, %s spends %s in ",
			  ranks > 1 ? "the average rank" : "the rank", seconds_text(total).text);
	if (calls >= 1)
		buffer_add_format(&text, "%s calls of ", count_text(round(calls)).text);
	buffer_add_format(&text, "MPI, %s of it in ",
			  percent_text(seconds[largest] / ranks / total).text);
	add_call(&text, inquiry, largest);
	add_finding(inquiry, (struct finding){ "transfer", .saving = total, .cause_node = largest },
		    &text, "Avoiding that traffic or overlapping it with work");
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
		inquiry->result, quantity_derived(QUANTITY_COMMUNICATING), inquiry->selection);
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
	scoped(free_pointer) double *waiting = quantity_by_location(
		result, quantity_derived(QUANTITY_WAITING), inquiry->selection);
	scoped(free_pointer) double *for_devices = quantity_by_location(
		result, quantity_of_metric(result, METRIC_GPU_WAIT), inquiry->selection);
	size_t sharers = 0;
	double sum = 0;

	for (location_id id = 0; id < result->locations.count; id++) {
		waiting[id] -= for_devices[id];
		sum += waiting[id] * turns(inquiry, id);
		sharers += waiting[id] > 0;
	}
	return sum / MAX(sharers, selected_rank_count(result, inquiry->selection));
}

static void say_if_balanced(struct inquiry *inquiry)
{
	const struct result *result = inquiry->result;
	double saving = waiting_per_thread(inquiry);
	scoped(vector_release) text_buffer text = { 0 };

	if (inquiry->ranks < 2 || !result->facts.calls || result->facts.incomplete)
		return;
	bool balanced = saving < JITTER * inquiry->wall;
	if (balanced && inquiry->findings.count)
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
	find_imbalances(inquiry);
	if (!inquiry->short_of_cores && !has_much_to_gain(inquiry) &&
	    !say_if_mostly_startup(inquiry))
		say_if_balanced(inquiry);
	/* A message takes as long as its other end is without a core. */
	if (inquiry->short_of_cores)
		report_lack_of_cores(inquiry);
	else
		find_costly_transfer(inquiry);
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return a->saving != b->saving ? COMPARE(b->saving, a->saving) : strcmp(a->text, b->text);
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
	inquiry.threads = selected_location_count(result, &working);
	jobs_find(&inquiry.jobs, result);
	outline_build(&inquiry.functions, inquiry.tree, DETAIL_FUNCTIONS, NAMESAKES_APART);

	if (result->facts.is_profile)
		examine_profile(&inquiry);
	else
		examine_waits(&inquiry);
	if (!has_much_to_gain(&inquiry))
		say_where_time_goes(&inquiry);
	say_if_mostly_asleep(&inquiry);
	find_device_stalls(&inquiry);
	vector_sort(&inquiry.findings, compare_findings);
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
