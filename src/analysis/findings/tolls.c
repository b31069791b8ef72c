/* What MPI and the threading runtime take apart from waiting. */
#include <math.h>

#include "analysis/findings/efficiency.h"
#include "analysis/findings/inquiry.h"
#include "base/amounts.h"
#include "model/crowd.h"

#define MUCH_TOLL 0.1 /* of the wall time */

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
	scoped(free_pointer) double *path = quantity_by_node(
		inquiry->result, quantity_of_metric(inquiry->result, METRIC_CRITICAL_PATH),
		&(struct selection){ 0 });
	scoped(vector_release) text_buffer text = { 0 };
	double total = 0, calls = 0, on_path = 0;
	node_id largest = ROOT_NODE;

	/* A call that never returned was waiting for all we know. */
	vector_each(place, &inquiry->result->last_places)
		if (place->kind == LAST_PLACE_EXACT)
			seconds[place->node] = 0;
	for (node_id node = 1; node < tree->nodes.count; node++) {
		const struct frame *frame = node_frame(tree, node);
		bool is_mpi = frame->paradigm == PARADIGM_MPI && !frame_is_startup(tree, frame);
		if (toll == &transfer ? !is_mpi
				      : seconds[node] <= 0 || frame->paradigm == PARADIGM_MPI ||
						frame->paradigm == PARADIGM_GPU_CALL)
			continue;
		total += seconds[node] / sharers;
		on_path += path[node];
		calls += visits[node] / sharers;
		if (!largest || seconds[node] > seconds[largest])
			largest = node;
	}
	if (!largest || total < MUCH_TOLL * inquiry->wall)
		return;
	buffer_add_format(&text, "Apart from waiting, the %s%s spends %s in ",
			  sharers > 1 ? "average " : "", toll->sharer, seconds_text(total).text);
	if (calls >= 2 && visits[largest] > 0)
		buffer_add_format(&text, "%s calls of ", count_text(round(calls)).text);
	buffer_add_format(&text, "%s, %s of it", toll->runtime,
			  percent_text(seconds[largest] / sharers / total).text);
	add_whereabouts(&text, inquiry, largest);
	/* A rank that stalls until a busy one calls MPI again does not make the run longer. */
	double saving = toll == &transfer && has_whole_path(inquiry) ? MIN(total, on_path) : total;
	add_finding(inquiry,
		    (struct finding){ toll->kind, .saving = saving, .cause_node = largest }, &text,
		    toll->fix);
}

void find_tolls(struct inquiry *inquiry)
{
	find_toll(inquiry, &transfer, selected_rank_count(inquiry->result, inquiry->selection));
	find_toll(inquiry, &threading,
		  MAX(efficiency_of(inquiry->result, inquiry->selection).threads, 1));
}
