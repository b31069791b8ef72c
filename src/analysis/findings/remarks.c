/* What is worth saying about a run, though no code can be named whose fix has a known saving. */
#include "analysis/findings/hot_spots.h"
#include "analysis/findings/inquiry.h"
#include "base/amounts.h"
#include "model/children.h"
#include "model/crowd.h"

/* Shares of the time. */
#define MUCH_SLEEP 0.25
#define MUCH_STARTUP 0.5
#define HOT_SHARE 0.05

static double total_of(const struct inquiry *inquiry, struct quantity quantity)
{
	return quantity_total(inquiry->result, quantity, inquiry->selection);
}

/* Such a run is too short to say anything about its balance. */
bool say_if_mostly_startup(struct inquiry *inquiry)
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

/* The waits that uneven work may cause: by location, as they add to the run, and by node. */
static void tally_waits(const struct inquiry *inquiry, struct tally *waiters, struct tally *sites)
{
	const struct quantity waiting = quantity_derived(QUANTITY_WAITING);
	scoped(vector_release) cell_list cells =
		quantity_cells(inquiry->result, &waiting, inquiry->selection);

	vector_each(cell, &cells)
		if (topic_of(inquiry->result, cell->metric) == TOPIC_IMBALANCE) {
			tally_add(waiters, cell->location,
				  cell->value * job_turns(inquiry, cell->location));
			tally_add(sites, cell->node, cell->value);
		}
}

/* It leaves out what other findings have explained, so that no saving is promised twice. */
static void say_causes_are_many(struct inquiry *inquiry, struct tally *sites, double saving)
{
	scoped(vector_release) text_buffer text = { 0 };

	vector_each(finding, &inquiry->findings)
		tally_add(sites, finding->waiting_node, -tally_of(sites, finding->waiting_node));

	struct tally_entry longest = tally_largest(sites);
	buffer_add_format(&text, "The %swaits have many small causes",
			  inquiry->savings.total > 0 ? "other " : "");
	if (longest.sum > 0) {
		buffer_add_format(&text, ", and %s of their time is",
				  percent_text(longest.sum / sites->total).text);
		add_whereabouts(&text, inquiry, longest.key);
	}
	add_finding(inquiry,
		    (struct finding){ "balance", .saving = saving - inquiry->savings.total,
				      .waiting_node = longest.key, .moves = true },
		    &text, "Removing them all");
}

/* Nobody waits for work that comes after the last meeting, or that lies off the selected paths. */
static bool say_if_sums_are_uneven(struct inquiry *inquiry)
{
	scoped(vector_release) cell_list work = work_cells(inquiry->result, inquiry->selection);
	size_t before = inquiry->findings.count;

	if (inquiry->jobs.list.count == 1)
		compare_ranks(inquiry, &work,
			      inquiry->selection->nodes ? 0 : JITTER * inquiry->wall);
	return inquiry->findings.count > before;
}

void say_if_balanced(struct inquiry *inquiry)
{
	const struct result *result = inquiry->result;
	scoped(tally_release) struct tally waiters = { 0 }, sites = { 0 };
	scoped(vector_release) text_buffer text = { 0 };

	tally_waits(inquiry, &waiters, &sites);
	/* All ranks share the waiting, and those of their other threads that wait at all. */
	double saving = waiters.total /
			MAX(waiters.entries.count, selected_rank_count(result, inquiry->selection));
	if ((inquiry->ranks < 2 && saving <= 0) || !result->facts.calls || result->facts.incomplete)
		return;
	if (saving >= JITTER * inquiry->wall) {
		say_causes_are_many(inquiry, &sites, saving);
		return;
	}
	if (inquiry->savings.total > 0)
		return; /* it would contradict the imbalance that was found */
	if (say_if_sums_are_uneven(inquiry))
		return;
	buffer_add_format(&text,
			  "The work is well balanced, so there is little to gain from spreading "
			  "it: removing every wait would save up to %s of %s.",
			  seconds_text(saving).text, seconds_text(inquiry->wall).text);
	keep_finding(inquiry, (struct finding){ "balance", .saving = saving, .moves = true },
		     &text);
}

/* It names no fix, as only the author can tell what faster code would gain. */
void say_where_time_goes(struct inquiry *inquiry)
{
	const struct tree *tree = inquiry->tree;
	scoped(free_pointer) double *seconds = work_by_node(inquiry);
	scoped(vector_release) hot_spot_list spots =
		hot_spots_find(inquiry->result, &inquiry->functions, inquiry->roles, seconds, 1);
	double time = total_of(
		inquiry, quantity_of_metric(inquiry->result, time_metric_of(inquiry->result)));
	scoped(vector_release) text_buffer text = { 0 };

	if (!spots.count || time <= 0 || spots.items->value < HOT_SHARE * time ||
	    tree->frames.items[spots.items->function].kind == FRAME_MARKER)
		return;
	const struct frame *place = &tree->frames.items[spots.items->place];
	buffer_add_format(&text, "The hottest code, with %s of the computing, is ",
			  percent_text(spots.items->value /
				       total_of(inquiry, quantity_derived(QUANTITY_COMPUTING)))
				  .text);
	add_frame_name(&text, tree, spots.items->function);
	if (spots.items->caller) {
		buffer_add_text(&text, ", called from ");
		add_frame_name(&text, tree, spots.items->caller);
	} else if (spots.items->place) {
		buffer_add_format(&text, " (%s)", tree_text(tree, place->name));
	}
	if (spots.items->in_kernel > spots.items->value / 2)
		buffer_add_text(&text, ". Most of that is in the kernel");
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
void say_if_mostly_asleep(struct inquiry *inquiry)
{
	const struct tree *tree = inquiry->tree;
	scoped(free_pointer) double *blocked = metric_by_node(inquiry, METRIC_BLOCKED_TIME);
	scoped(free_pointer) double *off_cpu = quantity_by_node(
		inquiry->result, quantity_derived(QUANTITY_OFF_CPU), inquiry->selection);
	struct awaited_children children = awaited_children_of(inquiry->result, inquiry->selection);
	double time = total_of(inquiry, quantity_of_metric(inquiry->result, METRIC_TIME)) -
		      children.repeated;
	scoped(tally_release) struct tally calls = { 0 };
	scoped(vector_release) text_buffer text = { 0 };

	for (node_id node = 1; node < tree->nodes.count; node++) {
		double seconds = MIN(blocked[node], off_cpu[node]);
		if (seconds <= 0)
			continue;
		if (children.repeated > 0 && node_awaits_child(tree, node))
			seconds *= 1 - children.repeated / children.seconds;
		tally_add(&calls, node, seconds);
	}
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
