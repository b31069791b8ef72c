/* Threads that wait in loops of their own, and the uneven work that this hides. */
#include "analysis/findings/peers.h"
#include "base/amounts.h"
#include "model/crowd.h"

#define MUCH 0.1 /* of the wall time, on one thread */

/* Of the threads of one rank that compute or spin for much of the run. */
static struct peers work_beside(const struct inquiry *inquiry, const cell_list *computing,
				uint32_t rank)
{
	const struct location *locations = inquiry->result->locations.items;
	scoped(tally_release) struct tally busy = { 0 };
	struct peers peers = { 0 };

	vector_each(cell, computing)
		if (locations[cell->location].rank == rank)
			tally_add(&busy, cell->location, cell->value);
	vector_each(cell, computing) {
		struct cell work = *cell;
		work.value *= !inquiry->spinning[cell->node];
		if (tally_of(&busy, cell->location) >= MUCH * inquiry->wall)
			peers_add(&peers, &work);
	}
	peers.count = peers.work.entries.count;
	return peers;
}

static node_id spin_site(const struct inquiry *inquiry, const struct tally *by_node)
{
	node_id node = tally_largest(by_node).key;

	while (inquiry->spinning[node_parent(inquiry->tree, node)])
		node = node_parent(inquiry->tree, node);
	return node;
}

void find_spinning(struct inquiry *inquiry)
{
	const struct quantity quantity = quantity_derived(QUANTITY_COMPUTING);
	scoped(vector_release) cell_list computing =
		quantity_cells(inquiry->result, &quantity, inquiry->selection);
	scoped(tally_release) struct tally spinners = { 0 }, sites = { 0 };
	scoped(vector_release) text_buffer text = { 0 };

	vector_each(cell, &computing)
		if (inquiry->spinning[cell->node]) {
			tally_add(&spinners, cell->location, cell->value);
			tally_add(&sites, cell->node, cell->value);
		}

	struct tally_entry longest = tally_largest(&spinners);
	if (inquiry->result->locations.count < 2 || longest.sum < MUCH * inquiry->wall)
		return;

	scoped(peers_release) struct peers peers = work_beside(
		inquiry, &computing, inquiry->result->locations.items[longest.key].rank);
	struct finding finding = { "spinning", .waiting_node = spin_site(inquiry, &sites) };
	double saving = MIN(peers_excess(&peers), longest.sum);

	add_crowd(&text, inquiry, &spinners);
	buffer_add_format(
		&text, crowd_size(&spinners) > 1 ? " spin for up to %s in " : " spins for %s in ",
		seconds_text(longest.sum).text);
	add_call(&text, inquiry, finding.waiting_node);
	buffer_add_text(&text, ". That is waiting, though it counts as computing.");
	inquiry->has_hidden_waits = true;
	if (saving <= LEAST_SAVING * inquiry->wall || inquiry->short_of_cores) {
		keep_finding(inquiry, finding, &text);
		return;
	}
	buffer_add_text(&text, " ");
	finding.cause_node = describe_busiest(&text, inquiry, &peers);
	finding.saving = saving;
	add_finding(inquiry, finding, &text, "Spreading that work evenly");
}
