/*
 * Findings for a profile. It has no waits to follow, so an imbalance is what the sums show: one
 * rank or thread computes longer than the mean. Work that is uneven at each step but even in sum
 * stays hidden.
 */
#include "analysis/findings/peers.h"
#include "base/amounts.h"
#include "model/crowd.h"

#define MUCH_MPI 0.1
#define BALANCED 0.95

static const struct location *location_of(const struct inquiry *inquiry, location_id id)
{
	return &inquiry->result->locations.items[id];
}

static bool starts_rank(const struct inquiry *inquiry, location_id id)
{
	return !id || location_of(inquiry, id - 1)->rank != location_of(inquiry, id)->rank;
}

static void report_excess(struct inquiry *inquiry, const struct peers *peers)
{
	scoped(vector_release) text_buffer text = { 0 };

	if (peers_excess(peers) <= 0)
		return;

	node_id cause = describe_busiest(&text, inquiry, peers);
	add_finding(
		inquiry,
		(struct finding){ "imbalance", .saving = peers_excess(peers), .cause_node = cause },
		&text, "Spreading that work evenly");
}

/* A rank's first thread stands for it, as in the efficiencies. */
double compare_ranks(struct inquiry *inquiry, const cell_list *work, double least_excess)
{
	scoped(peers_release) struct peers peers = { .are_ranks = true };

	for (location_id id = 0; id < inquiry->result->locations.count; id++)
		peers.count +=
			starts_rank(inquiry, id) && selection_has_location(inquiry->selection, id);
	vector_each(cell, work)
		if (starts_rank(inquiry, cell->location))
			peers_add(&peers, cell);
	if (peers_excess(&peers) >= least_excess)
		report_excess(inquiry, &peers);
	return peers.count > 1 && peers.work.total > 0
		       ? 1 - peers_excess(&peers) / tally_largest(&peers.work).sum
		       : 0;
}

/*
 * Threads share only the call paths that several of them run. Outermost frames are left out, as
 * they hold the time in which a thread had nothing to do.
 */
static struct peers threads_among(const struct inquiry *inquiry, struct cell_span cells)
{
	scoped(map_release) struct map runners = { 0 };
	struct peers peers = { 0 };

	vector_each(cell, &cells) {
		uint64_t *runner = map_slot(&runners, named_function(inquiry, cell->node), 0);
		*runner = !*runner || *runner == cell->location + 1ull ? cell->location + 1ull
								       : UINT64_MAX;
	}
	vector_each(cell, &cells) {
		node_id owner = named_function(inquiry, cell->node);
		if (*map_find(&runners, owner, 0) == UINT64_MAX &&
		    node_parent(inquiry->tree, owner) &&
		    location_of(inquiry, cell->location)->kind == LOCATION_THREAD)
			peers_add(&peers, cell);
	}
	peers.count = peers.work.entries.count;
	return peers;
}

/* The run can only gain if the rank that is furthest behind does, so that one is named. */
static void compare_threads(struct inquiry *inquiry, const cell_list *work)
{
	scoped(peers_release) struct peers slowest = { 0 };

	for (size_t first = 0, last = 0; first < work->count; first = last) {
		uint32_t rank = location_of(inquiry, work->items[first].location)->rank;
		while (last < work->count &&
		       location_of(inquiry, work->items[last].location)->rank == rank)
			last++;
		if (work->items[first].location == work->items[last - 1].location)
			continue;
		struct peers peers = threads_among(
			inquiry, (struct cell_span){ work->items + first, last - first });
		if (tally_largest(&peers.work).sum > tally_largest(&slowest.work).sum) {
			peers_release(&slowest);
			slowest = peers;
		} else {
			peers_release(&peers);
		}
	}
	report_excess(inquiry, &slowest);
}

/* It names no saving, as the data cannot tell waiting from transfer. */
static void say_if_much_mpi(struct inquiry *inquiry)
{
	const struct tree *tree = inquiry->tree;
	scoped(free_pointer) double *seconds = quantity_by_node(
		inquiry->result,
		quantity_of_metric(inquiry->result, time_metric_of(inquiry->result)),
		inquiry->selection);
	size_t ranks = selected_rank_count(inquiry->result, inquiry->selection);
	scoped(tally_release) struct tally calls = { 0 };
	scoped(vector_release) text_buffer text = { 0 };

	for (node_id node = tree->nodes.count - 1; node; node--) {
		if (node_frame(tree, node)->paradigm != PARADIGM_MPI)
			continue;
		if (node_frame(tree, node_parent(tree, node))->paradigm == PARADIGM_MPI)
			seconds[node_parent(tree, node)] += seconds[node];
		else if (!frame_is_startup(tree, node_frame(tree, node)))
			tally_add(&calls, node, seconds[node] / ranks);
	}
	if (calls.total < MUCH_MPI * inquiry->wall)
		return;

	struct tally_entry longest = tally_largest(&calls);
	buffer_add_format(&text, "%s spends %s in MPI, %s of it in ",
			  ranks > 1 ? "The average rank" : "The rank",
			  seconds_text(calls.total).text,
			  percent_text(longest.sum / calls.total).text);
	add_call(&text, inquiry, longest.key);
	buffer_add_text(&text, has_waits(inquiry->result)
				       ? "."
				       : ". This profile cannot tell how much of that is waiting.");
	keep_finding(inquiry, (struct finding){ "mpi", .cause_node = longest.key }, &text);
}

void examine_profile(struct inquiry *inquiry)
{
	struct quantity computing = quantity_derived(QUANTITY_COMPUTING);
	scoped(vector_release) cell_list work =
		quantity_cells(inquiry->result, &computing, inquiry->selection);
	scoped(vector_release) text_buffer text = { 0 };
	double balance = compare_ranks(inquiry, &work, 0);

	compare_threads(inquiry, &work);
	if (balance >= BALANCED && !inquiry->findings.count) {
		buffer_add_text(&text, "Over the whole run, all ranks compute about equally long.");
		keep_finding(inquiry, (struct finding){ "balance" }, &text);
	}
	say_if_much_mpi(inquiry);
}
