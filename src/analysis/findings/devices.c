/* Devices that wait for their host, and hosts that wait for their device. */
#include "analysis/findings/inquiry.h"
#include "base/amounts.h"
#include "model/tally.h"

#define MUCH_WAITING 0.1 /* of the wall time */

/* The cells of the rank that has most of a metric, since ranks wait side by side. */
struct worst_rank {
	uint32_t rank;
	struct tally by_node, by_location;
};

static void worst_rank_release(struct worst_rank *worst)
{
	tally_release(&worst->by_node);
	tally_release(&worst->by_location);
}

static struct worst_rank find_worst_rank(const struct inquiry *inquiry, metric_id metric)
{
	const struct location *locations = inquiry->result->locations.items;
	struct quantity quantity = quantity_of_metric(inquiry->result, metric);
	scoped(vector_release) cell_list cells =
		quantity_cells(inquiry->result, &quantity, inquiry->selection);
	scoped(tally_release) struct tally by_rank = { 0 };

	vector_each(cell, &cells)
		tally_add(&by_rank, locations[cell->location].rank, cell->value);

	struct worst_rank worst = { tally_largest(&by_rank).key };
	vector_each(cell, &cells)
		if (locations[cell->location].rank == worst.rank) {
			tally_add(&worst.by_node, cell->node, cell->value);
			tally_add(&worst.by_location, cell->location, cell->value);
		}
	return worst;
}

static node_id code_at(const struct inquiry *inquiry, node_id node)
{
	bool is_own = node_frame(inquiry->tree, node)->paradigm == PARADIGM_USER;

	return is_own && inquiry->roles->owner[node] ? inquiry->roles->owner[node] : node;
}

/* Ends the sentence with the function that has most of `by_node`, and returns a node in it. */
static node_id add_largest_part(text_buffer *text, const struct inquiry *inquiry,
				const struct tally *by_node, const char *link)
{
	scoped(tally_release) struct tally functions = { 0 }, places = { 0 };
	const struct tree *tree = inquiry->tree;

	vector_each(entry, &by_node->entries)
		tally_add(&functions, node_frame(tree, code_at(inquiry, entry->key))->name,
			  entry->sum);
	struct tally_entry largest = tally_largest(&functions);
	vector_each(entry, &by_node->entries)
		if (node_frame(tree, code_at(inquiry, entry->key))->name == largest.key)
			tally_add(&places, code_at(inquiry, entry->key), entry->sum);

	node_id node = tally_largest(&places).key;
	buffer_add_format(text, ", %s of it %s ", percent_text(largest.sum / by_node->total).text,
			  link);
	add_name(text, tree, node);
	return node;
}

/* Several devices may be idle at once, and a host that waits in MPI is not what holds the run up.
 */
static double pauses_on_path(const struct inquiry *inquiry, const struct worst_rank *idle)
{
	const struct result *result = inquiry->result;
	metric_id bound = has_whole_path(inquiry) ? METRIC_CRITICAL_PATH : METRIC_TIME;
	scoped(free_pointer) double *seconds = quantity_by_node(
		result, quantity_of_metric(result, bound), &(struct selection){ 0 });
	scoped(free_pointer) double *path =
		outline_sums(&inquiry->functions, inquiry->tree, seconds);
	scoped(tally_release) struct tally pauses = { 0 };
	double sum = 0;

	vector_each(pause, &idle->by_node.entries)
		tally_add(&pauses, inquiry->functions.node_of[pause->key], pause->sum);
	vector_each(pause, &pauses.entries)
		sum += MIN(pause->sum, path[pause->key]);
	return sum;
}

static void find_idle_device(struct inquiry *inquiry)
{
	scoped(worst_rank_release) struct worst_rank idle =
		find_worst_rank(inquiry, METRIC_GPU_IDLE);
	scoped(vector_release) text_buffer text = { 0 };
	struct finding finding = { "idle GPU", .saving = pauses_on_path(inquiry, &idle) };

	if (finding.saving <= 0)
		return;
	if (inquiry->ranks > 1)
		buffer_add_format(&text, "The GPU of rank %u", idle.rank);
	else
		buffer_add_text(&text, "The GPU");
	buffer_add_format(&text, " has no work for %s", seconds_text(idle.by_node.total).text);
	finding.cause_node =
		add_largest_part(&text, inquiry, &idle.by_node, "while the host is in");
	add_finding(inquiry, finding, &text, "Launching its work without those pauses");
}

/* It names no fix, as only the author can tell what faster kernels would gain. */
static void find_awaited_work(struct inquiry *inquiry)
{
	scoped(worst_rank_release) struct worst_rank waits =
		find_worst_rank(inquiry, METRIC_GPU_WAIT);
	scoped(tally_release) struct tally works = { 0 };
	scoped(vector_release) text_buffer text = { 0 };
	const struct result *result = inquiry->result;
	struct finding finding = { "wait for GPU",
				   .waiting_node = tally_largest(&waits.by_node).key };

	if (tally_largest(&waits.by_location).sum < MUCH_WAITING * inquiry->wall)
		return;
	vector_each(blame, &result->blames)
		if (blame->metric == METRIC_GPU_WAIT &&
		    result->locations.items[blame->cause].rank == waits.rank &&
		    tally_of(&waits.by_node, blame->waiting_node) > 0)
			tally_add(&works, blame->cause_node, blame->seconds);
	if (works.total <= 0)
		return;
	if (inquiry->ranks > 1)
		buffer_add_format(&text, "Rank %u", waits.rank);
	else
		buffer_add_text(&text, "The host");
	buffer_add_format(&text, " waits %s for the GPU", seconds_text(waits.by_node.total).text);
	finding.cause_node = add_largest_part(&text, inquiry, &works, "for");
	buffer_add_text(&text, ". It waits longest in ");
	add_call(&text, inquiry, finding.waiting_node);
	buffer_add_text(&text, ".");
	keep_finding(inquiry, finding, &text);
	inquiry->is_bound_by_devices = true;
}

void find_device_stalls(struct inquiry *inquiry)
{
	find_idle_device(inquiry);
	find_awaited_work(inquiry);
}
