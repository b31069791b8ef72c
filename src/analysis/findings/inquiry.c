#include "analysis/findings/inquiry.h"

#include <ctype.h>
#include <string.h>

#include "base/amounts.h"
#include "model/crowd.h"
#include "model/short_name.h"

/* A wrapper computes for at most this share of its own time, and of all computing. */
#define WRAPPER_SHARE 0.05

enum topic topic_of(const struct result *result, metric_id metric)
{
	if (metric == METRIC_MUTEX_WAIT || metric == METRIC_CRITICAL_WAIT ||
	    metric == METRIC_OPENMP_LOCK_WAIT || metric == METRIC_ORDERED_WAIT ||
	    metric == METRIC_SYNC_LOCK_WAIT || metric == METRIC_TRANSFER_LOCK_WAIT)
		return TOPIC_CONTENTION;
	if (metric == METRIC_JOIN_WAIT || is_wait_for_signal(metric))
		return TOPIC_RESULTS;
	if (metric == METRIC_GPU_WAIT)
		return TOPIC_DEVICES;
	return metric_is_outermost(result, metric, UNIT_WAIT) ? TOPIC_IMBALANCE : TOPIC_NONE;
}

double *metric_by_node(const struct inquiry *inquiry, metric_id metric)
{
	return quantity_by_node(inquiry->result, quantity_of_metric(inquiry->result, metric),
				inquiry->selection);
}

double *work_by_node(const struct inquiry *inquiry)
{
	double *seconds = quantity_by_node(inquiry->result, quantity_derived(QUANTITY_COMPUTING),
					   inquiry->selection);

	for (node_id node = 0; node < inquiry->tree->nodes.count; node++)
		if (inquiry->spinning[node])
			seconds[node] = 0;
	return seconds;
}

void add_crowd(text_buffer *text, const struct inquiry *inquiry, const struct tally *crowd)
{
	scoped(free_pointer) char *words = crowd_words(inquiry->result, crowd);

	if (!text->count)
		*words = toupper((unsigned char)*words);
	buffer_add_text(text, words);
}

void add_frame_name(text_buffer *text, const struct tree *tree, frame_id frame)
{
	scoped(free_pointer) char *name =
		spoken_name(frame_plain_name(tree, &tree->frames.items[frame]));

	buffer_add_text(text, frame ? name : NO_CALL_PATH);
}

void add_name(text_buffer *text, const struct tree *tree, node_id node)
{
	add_frame_name(text, tree, tree->nodes.items[node].frame);
}

/* It does little but pass a call on. */
static bool is_wrapper(const struct inquiry *inquiry, node_id function)
{
	frame_id frame =
		inquiry->functions.tree.nodes.items[inquiry->functions.node_of[function]].frame;

	return inquiry->sums[frame].work <=
	       WRAPPER_SHARE * MIN(inquiry->sums[frame].time, inquiry->sums[ROOT_NODE].work);
}

static bool has_several_callers(const struct inquiry *inquiry, node_id function)
{
	const struct tree *tree = &inquiry->functions.tree;
	node_id own = inquiry->functions.node_of[function];

	for (node_id node = 1; node < tree->nodes.count; node++)
		if (node_frame(tree, node) == node_frame(tree, own) &&
		    node_frame(tree, node_parent(tree, node)) !=
			    node_frame(tree, node_parent(tree, own)))
			return true;
	return false;
}

static node_id named_caller(const struct inquiry *inquiry, node_id function)
{
	return inquiry->roles->named[node_parent(inquiry->tree, function)];
}

/* The outermost wrapper or, if that serves several, its caller. Never `main`, nor an address. */
static node_id telling_caller(const struct inquiry *inquiry, node_id caller)
{
	node_id node = inquiry->roles->named[caller];

	while (is_wrapper(inquiry, node)) {
		node_id outer = named_caller(inquiry, node);
		if (!named_caller(inquiry, outer) ||
		    frame_is_unnamed(inquiry->tree, node_frame(inquiry->tree, outer)) ||
		    frame_is_construct(inquiry->tree, node_frame(inquiry->tree, outer)) ||
		    !(is_wrapper(inquiry, outer) || has_several_callers(inquiry, node)))
			break;
		node = outer;
	}
	return node;
}

/* Where the program made the call: above what a library's sources put in between. */
static node_id site_of_call(const struct inquiry *inquiry, node_id function)
{
	const struct tree *tree = inquiry->tree;

	for (node_id site = node_parent(tree, function); inquiry->roles->owner[site];
	     site = node_parent(tree, inquiry->roles->owner[site]))
		if (!frame_is_library_source(tree, node_frame(tree, inquiry->roles->owner[site])))
			return site;
	return node_parent(tree, function);
}

/* Of what was sampled inside MPI's libraries, the function that the program called. */
static node_id called_function(const struct tree *tree, node_id node)
{
	while (node_frame(tree, node)->module && node_frame(tree, node)->paradigm == PARADIGM_MPI &&
	       node_frame(tree, node_parent(tree, node))->paradigm == PARADIGM_MPI)
		node = node_parent(tree, node);
	return node_function(tree, node);
}

void add_call(text_buffer *text, const struct inquiry *inquiry, node_id node)
{
	const struct tree *tree = inquiry->tree;
	node_id function = called_function(tree, node), site = site_of_call(inquiry, function);
	node_id caller = inquiry->roles->owner[site];

	if (node_frame(tree, function)->paradigm == PARADIGM_MPI &&
	    node_frame(tree, function)->module && frame_is_python(tree, node_frame(tree, site)))
		buffer_add_text(text, "mpi4py's own work, such as pickling");
	else
		add_name(text, tree, function);
	if (!caller)
		return;
	buffer_add_text(text, ", called from ");
	add_name(text, tree, caller);
	if (node_frame(tree, site)->kind == FRAME_LINE && node_frame(tree, site)->line &&
	    node_function(tree, site) == caller)
		buffer_add_format(text, " (%s)", node_name(tree, site));

	node_id outer = telling_caller(inquiry, caller);
	if (node_frame(tree, outer)->name != node_frame(tree, caller)->name) {
		buffer_add_text(text, " under ");
		add_name(text, tree, outer);
	}
}

/* Score-P ends a construct's name with its place. A closing barrier has that of its region. */
static bool add_barrier(text_buffer *text, const struct tree *tree, node_id node)
{
	const struct frame *frame = node_frame(tree, node);
	const struct frame *site = node_frame(tree, node_parent(tree, node));
	const char *name = node_name(tree, node), *place = strchr(name, '@');
	const char *kind = strstr(name, "implicit") ? "implicit " : "";

	if (frame->paradigm != PARADIGM_OPENMP || !strstr(name, "barrier"))
		return false;
	if (!frame->line && site->kind == FRAME_LINE)
		frame = site;
	if (place)
		buffer_add_format(text, " at the %sbarrier at %s", kind, place + 1);
	else if (frame->line)
		buffer_add_format(text, " at the %sbarrier at %s:%u", kind,
				  basename(tree_text(tree, frame->file)), frame->line);
	return place || frame->line;
}

void add_whereabouts(text_buffer *text, const struct inquiry *inquiry, node_id node)
{
	if (add_barrier(text, inquiry->tree, node))
		return;
	buffer_add_text(text, " in ");
	add_call(text, inquiry, node);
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
