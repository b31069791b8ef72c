/* critical-path: the code that sets the run's length. */
#include "analysis/findings/efficiency.h"
#include "analysis/findings/jobs.h"
#include "model/crowd.h"
#include "report/rows.h"
#include "report/views/breakdown.h"

static uint64_t site_key(const struct report *report, node_id full_node)
{
	struct site site = site_of(&report->outline.tree, report_node(report, full_node));

	return map_pair(site.frame, site.place);
}

/* By site: the time less waits, on average over all threads that work. */
static void gather_means(const struct report *report, struct tally *means)
{
	static const enum derived_quantity parts[] = { QUANTITY_COMPUTING, QUANTITY_COMMUNICATING,
						       QUANTITY_OFF_CPU, QUANTITY_MANAGEMENT };
	const struct result *result = report->result;
	scoped(selection_release) struct selection working = { 0 };

	struct efficiency all = efficiency_of(result, &working);
	deselect_dormant_threads(result, &working);
	size_t threads =
		all.threads > all.ranks ? all.threads : selected_thread_count(result, &working);
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		scoped(free_pointer) double *sums = quantity_by_node(
			result, quantity_derived(parts[i]),
			&(struct selection){ working.locations, report->selection.nodes });
		for (node_id node = 0; node < result->tree.nodes.count; node++)
			if (sums[node] != 0)
				tally_add(means, site_key(report, node),
					  sums[node] / (node_frame(&result->tree, node)->paradigm ==
									PARADIGM_GPU_WORK
								? MAX(all.ranks, 1)
								: threads));
	}
}

static void say_if_path_is_partial(struct report *report)
{
	scoped(jobs_release) struct jobs jobs;

	jobs_find(&jobs, report->result);
	if (jobs.list.count > 1)
		document_say(&report->document, BLOCK_NOTE,
			     "%zu jobs ran one after another, and the path covers only the last.",
			     jobs.list.count);
}

struct error *view_critical_path(struct report *report)
{
	static const struct column columns[] = {
		{ "share", .kind = COLUMN_SHARE },
		{ "seconds", "on path", COLUMN_SECONDS },
		{ "mean", NULL, COLUMN_SECONDS, FOR_WIDE_SCREENS },
		{ "imbalance", .kind = COLUMN_SECONDS },
		{ "where", "on", COLUMN_TEXT },
		{ "name", .kind = COLUMN_NAME },
		{ "place", "at", COLUMN_NAME },
	};
	struct cell_span cells = result_cells(report->result, METRIC_CRITICAL_PATH);
	scoped(breakdown_release) struct breakdown breakdown = { 0 };
	scoped(tally_release) struct tally means = { 0 };

	vector_each(cell, &cells)
		if (selection_has(&report->selection, cell->location, cell->node))
			breakdown_add(&breakdown, site_key(report, cell->node), cell->location,
				      cell->value);
	tally_sort(&breakdown.sums);
	gather_means(report, &means);

	struct block *table = report_table(report,
					   document_format(&report->document, "Critical path: %s",
							   seconds_text(breakdown.sums.total).text),
					   columns, COUNT_OF(columns));
	vector_each(entry, &breakdown.sums.entries) {
		const struct row_details *details =
			breakdown_start_row(report, table, &breakdown, entry);
		if (!details)
			continue;
		double mean = tally_of(&means, entry->key);
		table_number(table, mean);
		table_number(table, MAX(entry->sum - mean, 0));
		table_crowd(report, table, &details->locations);
		table_text(table,
			   entry->key ? report_name(report, key_high(entry->key)) : NO_CALL_PATH);
		table_text(table, report_name(report, key_low(entry->key)));
	}
	if (table_row_count(table))
		document_say(&report->document, BLOCK_NOTE,
			     "Imbalance is the time on the path less the mean over all threads.");
	report_close_table(
		report, table,
		report->result->facts.is_profile
			? NEEDS_EVENTS("the critical path")
			: "The critical path does not pass here. (--no-critical-path skips it.)");
	say_if_path_is_partial(report);
	return NULL;
}
