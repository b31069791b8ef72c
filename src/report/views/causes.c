/* causes: the code that waits trace back to. */
#include "analysis/findings/code_roles.h"
#include "model/crowd.h"
#include "report/views/breakdown.h"

/* A screen has room for a few frames, and the kernel's would push the program's own out. */
static node_id shown_cause(const struct report *report, node_id node)
{
	const struct tree *tree = &report->result->tree;

	while (report->for_people && frame_is_kernel(tree, node_frame(tree, node)) &&
	       node_parent(tree, node))
		node = node_parent(tree, node);
	return report_node(report, node);
}

static bool is_idleness(metric_id metric)
{
	return metric == METRIC_IDLE_THREADS || metric == METRIC_LIMITED_PARALLELISM ||
	       metric == METRIC_GPU_IDLE;
}

/* Idleness is no part of waiting, so its causes have to be asked for. */
static bool is_cause_asked_for(const struct report *report, metric_id metric)
{
	if (!is_idleness(metric))
		return is_wait_asked_for(report, metric);
	return report->quantity.metric == metric ||
	       (report->quantity.metric == METRIC_IDLE_THREADS &&
		metric == METRIC_LIMITED_PARALLELISM);
}

static bool blame_counts(const struct report *report, const struct blame *blame)
{
	return is_cause_asked_for(report, blame->metric) &&
	       selection_has(&report->selection, blame->cause, blame->cause_node);
}

/* By waiting node: the share of its waits for signals that threads which only sleep have had. */
static struct tally dormant_shares(const struct report *report)
{
	static const metric_id metrics[] = { METRIC_CONDITION_WAIT, METRIC_SEMAPHORE_WAIT };
	scoped(selection_release) struct selection awake = { 0 };
	scoped(tally_release) struct tally all = { 0 };
	struct tally shares = { 0 };

	if (!report->dormant_threads)
		return shares;
	deselect_dormant_threads(report->result, &awake);
	for (size_t i = 0; i < COUNT_OF(metrics); i++) {
		struct cell_span cells = result_cells(report->result, metrics[i]);
		vector_each(cell, &cells)
			tally_add(&all, cell->node, cell->value);
		vector_each(cell, &cells)
			if (!selection_has_location(&awake, cell->location))
				tally_add(&shares, cell->node,
					  cell->value / tally_of(&all, cell->node));
	}
	return shares;
}

static double seconds_of(const struct blame *blame, const struct tally *dormant)
{
	return blame->seconds * MAX(1 - tally_of(dormant, blame->waiting_node), 0);
}

/* Causes may be millions, so only those that will be shown get their details. */
static void gather_causes(const struct report *report, struct breakdown *breakdown)
{
	scoped(free_pointer) double *sums =
		allocate(report->outline.tree.nodes.count, sizeof *sums);
	scoped(tally_release) struct tally dormant = dormant_shares(report);
	double total = 0;

	vector_each(blame, &report->result->blames)
		if (blame_counts(report, blame)) {
			sums[shown_cause(report, blame->cause_node)] += seconds_of(blame, &dormant);
			total += seconds_of(blame, &dormant);
		}
	vector_each(blame, &report->result->blames) {
		node_id node = shown_cause(report, blame->cause_node);
		if (!blame_counts(report, blame) || !report_shows(report, sums[node], total))
			continue;
		double seconds = seconds_of(blame, &dormant);
		struct row_details *details = breakdown_add(breakdown, node, blame->cause, seconds);
		tally_add(&details->partners, report_node(report, blame->waiting_node), seconds);
	}
	breakdown->sums.total = total;
	tally_sort(&breakdown->sums);
}

struct error *view_causes(struct report *report)
{
	static const struct column columns[] = {
		{ "share", .kind = COLUMN_SHARE },
		{ "seconds", "caused", COLUMN_SECONDS },
		{ "cause", "by", COLUMN_TEXT },
		{ "callpath", "in", COLUMN_PATH },
		{ "waiting_callpath", "others mostly wait in", COLUMN_PATH, FOR_WIDE_SCREENS },
	};
	scoped(breakdown_release) struct breakdown breakdown = { 0 };

	if (!is_idleness(report->quantity.metric))
		TRY(require_wait(report));
	gather_causes(report, &breakdown);

	struct block *table = report_table(
		report,
		is_idleness(report->quantity.metric)
			? document_format(&report->document, "Causes of idleness: %s",
					  seconds_text(breakdown.sums.total).text)
			: waiting_heading(report, "Causes of waiting", breakdown.sums.total),
		columns, COUNT_OF(columns));
	vector_each(entry, &breakdown.sums.entries) {
		const struct row_details *details =
			breakdown_start_row(report, table, &breakdown, entry);
		if (!details)
			continue;
		table_crowd(report, table, &details->locations);
		table_path(table, entry->key);
		table_path(table, tally_largest(&details->partners).key);
	}
	report_close_table(
		report, table,
		report->result->facts.is_profile
			? NEEDS_EVENTS("the causes of waits")
			: "No wait was traced back to this code. (--no-causes skips the search.)");
	double unexplained = tally_of(&breakdown.sums, ROOT_NODE);
	if (unexplained > 0 && report_shows(report, unexplained, breakdown.sums.total))
		document_say(&report->document, BLOCK_NOTE,
			     NO_CALL_PATH " stands for waiting that no code explains.");
	return NULL;
}
