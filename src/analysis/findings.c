#include <math.h>
#include <string.h>

#include "analysis/findings_inquiry.h"
#include "analysis/hot_spots.h"
#include "model/amounts.h"
#include "model/crowd.h"
#include "model/short_name.h"

/* Shares of the wall time. */
#define MUCH_TRANSFER 0.1
#define MUCH_OFF_CORE 0.1
#define LITTLE_GAIN 0.05

#define EVEN_BALANCE 0.9 /* the mean over the most */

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

static void keep(struct inquiry *inquiry, struct finding finding, text_buffer *text)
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
	keep(inquiry, finding, text);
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

static double total_of(const struct inquiry *inquiry, metric_id metric,
		       const struct selection *selection)
{
	return quantity_total(inquiry->result, quantity_of_metric(inquiry->result, metric),
			      selection);
}

/* Threads that share a core take turns, so the one that is kept from it longest sets the loss. */
static bool is_short_of_cores(const struct inquiry *inquiry, struct tally *starved)
{
	struct cell_span cells = result_cells(inquiry->result, METRIC_RUNNABLE_TIME);

	vector_each(cell, &cells)
		if (selection_has(inquiry->selection, cell->location, cell->node))
			tally_add(starved, cell->location, cell->value);
	return tally_largest(starved).sum >= MUCH_OFF_CORE * inquiry->wall;
}

/* With a core each, the run would still last as long as the busiest thread computes. */
static double longest_work(const struct inquiry *inquiry, bool *even)
{
	const struct result *result = inquiry->result;
	scoped(free_pointer) double *computing = quantity_by_location(
		result, quantity_derived(QUANTITY_COMPUTING), &(struct selection){ 0 });
	double longest = 0, sum = 0;

	for (location_id id = 0; id < result->locations.count; id++) {
		longest = MAX(longest, computing[id]);
		sum += computing[id];
	}
	*even = inquiry->threads > 1 && sum / inquiry->threads >= EVEN_BALANCE * longest;
	return longest;
}

static void report_lack_of_cores(struct inquiry *inquiry, const struct tally *starved)
{
	scoped(free_pointer) char *who = crowd_words(inquiry->result, starved);
	scoped(vector_release) text_buffer text = { 0 };
	bool several = crowd_size(starved) > 1, even;
	double work = longest_work(inquiry, &even);
	double longest = tally_largest(starved).sum;

	buffer_add_format(
		&text,
		"For %s%s, %s %s ready to run but had no core: the machine is "
		"oversubscribed or badly pinned. The %zu thread%s got %.1f cores' worth of time",
		several ? "up to " : "", seconds_text(longest).text, who, several ? "were" : "was",
		inquiry->threads, inquiry->threads == 1 ? "" : "s",
		total_of(inquiry, METRIC_CPU_TIME, &(struct selection){ 0 }) / inquiry->wall);
	if (even && !inquiry->findings.count)
		buffer_add_text(&text, ". The work itself is even");
	add_finding(inquiry,
		    (struct finding){ "cores", .saving = MIN(longest, inquiry->wall - work) },
		    &text, "A core for each thread");
}

static bool has_much_to_gain(const struct inquiry *inquiry)
{
	vector_each(finding, &inquiry->findings)
		if (finding->saving >= LITTLE_GAIN * inquiry->wall)
			return true;
	return false;
}

static void say_if_balanced(struct inquiry *inquiry)
{
	const struct result *result = inquiry->result;
	double waiting =
		quantity_total(result, quantity_derived(QUANTITY_WAITING), inquiry->selection);
	double saving = waiting / selected_location_count(result, inquiry->selection);
	scoped(vector_release) text_buffer text = { 0 };

	if (inquiry->ranks < 2 || !result->facts.calls || result->facts.incomplete)
		return;
	if (saving < 2 * LITTLE_GAIN * inquiry->wall) {
		buffer_add_text(&text, "The ranks are well balanced, so there is little to gain");
		findings_release(&inquiry->findings);
	} else {
		buffer_add_text(&text, "The waits have many small causes");
	}
	buffer_add_format(&text, ": removing every wait would save up to %s of %s.",
			  seconds_text(saving).text, seconds_text(inquiry->wall).text);
	keep(inquiry, (struct finding){ "balance", .saving = saving }, &text);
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
	double time = total_of(inquiry, METRIC_TIME, inquiry->selection);
	scoped(vector_release) text_buffer text = { 0 };

	if (!spots.count || time <= 0)
		return;
	const struct frame *place = &tree->frames.items[spots.items->place];
	buffer_add_format(&text, "The hottest code, with %s of the time, is ",
			  percent_text(spots.items->value / time).text);
	add_frame_name(&text, tree, spots.items->function);
	if (spots.items->caller) {
		buffer_add_text(&text, ", called from ");
		add_frame_name(&text, tree, spots.items->caller);
	} else if (spots.items->place) {
		buffer_add_format(&text, " (%s)", tree_text(tree, place->name));
	}
	if (place->kind == FRAME_LOOP && !spots.items->caller && place->vector_bits)
		buffer_add_format(&text, ". That loop is vectorised, %u bits wide",
				  place->vector_bits);
	else if (place->kind == FRAME_LOOP && !spots.items->caller)
		buffer_add_text(&text, ". That loop is not vectorised");
	buffer_add_text(&text, ".");
	keep(inquiry, (struct finding){ "hot spot" }, &text);
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return a->saving != b->saving ? COMPARE(b->saving, a->saving) : strcmp(b->text, a->text);
}

finding_list findings_make(const struct result *result, const struct selection *selection,
			   const struct code_roles *roles)
{
	struct inquiry inquiry = { result, &result->tree, selection, roles,
				   .wall = result->facts.wall_seconds };
	scoped(selection_release) struct selection working = { 0 };
	scoped(tally_release) struct tally starved = { 0 };

	if (!selected_location_count(result, selection) || inquiry.wall <= 0)
		return inquiry.findings;
	deselect_dormant_threads(result, &working);
	inquiry.ranks = selected_rank_count(result, &working);
	inquiry.threads = selected_location_count(result, &working);
	outline_build(&inquiry.functions, inquiry.tree, DETAIL_FUNCTIONS, NAMESAKES_APART);

	inquiry.short_of_cores = is_short_of_cores(&inquiry, &starved);
	find_imbalances(&inquiry);
	if (inquiry.short_of_cores)
		report_lack_of_cores(&inquiry, &starved);
	find_costly_transfer(&inquiry);
	if (!has_much_to_gain(&inquiry)) {
		say_if_balanced(&inquiry);
		say_where_time_goes(&inquiry);
	}
	vector_sort(&inquiry.findings, compare_findings);
	outline_release(&inquiry.functions);
	return inquiry.findings;
}

void findings_release(finding_list *findings)
{
	vector_each(finding, findings)
		free(finding->text);
	vector_release(findings);
}
