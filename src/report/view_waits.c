/* waits, worst-waits, causes and critical-path: who waits, and because of what. */
#include "analysis/findings/code_roles.h"
#include "analysis/findings/efficiency.h"
#include "analysis/findings/jobs.h"
#include "base/amounts.h"
#include "model/crowd.h"
#include "report/rows.h"

enum {
	USUAL_WORST_WAITS = 10
};

#define NO_WAITS "Nothing waits here."

/* What is known about one row beyond its sum. */
struct details {
	struct tally locations, partners;
	double count;
};

/* Rows by any key. */
struct ledger {
	struct tally sums;
	VECTOR(struct details) details;
	struct map positions; /* key -> position in `details` */
};

static struct details *ledger_add(struct ledger *ledger, uint64_t key, location_id location,
				  double value)
{
	size_t position = tally_add(&ledger->sums, key, value);

	*map_slot(&ledger->positions, 0, key) = position;
	vector_extend(&ledger->details, position + 1);
	tally_add(&ledger->details.items[position].locations, location, value);
	return &ledger->details.items[position];
}

static struct details *ledger_find(const struct ledger *ledger, uint64_t key)
{
	const uint64_t *position = map_find(&ledger->positions, 0, key);

	return position ? &ledger->details.items[*position] : NULL;
}

static void ledger_release(struct ledger *ledger)
{
	vector_each(details, &ledger->details) {
		tally_release(&details->locations);
		tally_release(&details->partners);
	}
	tally_release(&ledger->sums);
	vector_release(&ledger->details);
	map_release(&ledger->positions);
}

/* Adds the share and the sum that start a row, or returns NULL if the row is not shown. */
static const struct details *start_row(const struct report *report, struct block *table,
				       const struct ledger *ledger, const struct tally_entry *entry)
{
	if (!report_shows(report, entry->sum, ledger->sums.total))
		return NULL;
	table_number(table, share_of(entry->sum, ledger->sums.total));
	table_number(table, entry->sum);
	return ledger_find(ledger, entry->key);
}

static void add_crowd(struct report *report, struct block *table, const struct tally *locations)
{
	table_text(table, document_keep(&report->document, crowd_words(report->result, locations)));
}

static void add_kind(const struct report *report, struct block *table, metric_id metric)
{
	struct quantity kind = quantity_of_metric(report->result, metric);

	table_text(table, report->for_people ? kind.words : kind.id);
}

static struct error *require_wait(const struct report *report)
{
	if (report->quantity.unit == UNIT_WAIT)
		return NULL;
	return error_new("the %s view needs a kind of wait as its metric, and '%s' is none",
			 report->request->view->name, report->quantity.id);
}

static bool is_asked_for(const struct report *report, metric_id metric)
{
	return report->quantity.metric == METRIC_NONE || report->quantity.metric == metric;
}

static const char *waiting_heading(struct report *report, const char *words, double seconds)
{
	double time = report_total(report, quantity_of_metric(report->result, METRIC_TIME));

	if (seconds == 0 && report->result->facts.is_profile)
		return words;
	return document_format(&report->document, "%s: %s, %s of all time", words,
			       seconds_text(seconds).text,
			       percent_text(time > 0 ? seconds / time : 0).text);
}

static void gather_waits(const struct report *report, struct ledger *ledger)
{
	scoped(vector_release) cell_list cells =
		quantity_cells(report->result, &report->quantity, &report->selection);

	vector_each(cell, &cells)
		ledger_add(ledger, map_pair(cell->metric, report_node(report, cell->node)),
			   cell->location, cell->value);
	vector_each(link, &report->result->wait_links) {
		struct details *details = ledger_find(
			ledger, map_pair(link->metric, report_node(report, link->node)));
		if (details && selection_has(&report->selection, link->waiter, link->node)) {
			tally_add(&details->partners, link->awaited, link->seconds);
			details->count += link->count;
		}
	}
	tally_sort(&ledger->sums);
}

struct error *view_waits(struct report *report)
{
	static const struct column columns[] = {
		{ "share", .kind = COLUMN_SHARE },
		{ "seconds", "waiting", COLUMN_SECONDS },
		{ "count", NULL, COLUMN_COUNT, FOR_WIDE_SCREENS },
		{ "waiter", "who", COLUMN_TEXT },
		{ "awaited", "for", COLUMN_TEXT },
		{ "metric", "kind", COLUMN_TEXT },
		{ "callpath", "in", COLUMN_PATH },
	};
	scoped(ledger_release) struct ledger ledger = { 0 };

	TRY(require_wait(report));
	gather_waits(report, &ledger);

	struct block *table =
		report_table(report, waiting_heading(report, "Waits", ledger.sums.total), columns,
			     COUNT_OF(columns));
	vector_each(entry, &ledger.sums.entries) {
		const struct details *details = start_row(report, table, &ledger, entry);
		if (!details)
			continue;
		table_number(table, details->count > 0 ? details->count : NAN);
		add_crowd(report, table, &details->locations);
		add_crowd(report, table, &details->partners);
		add_kind(report, table, key_high(entry->key));
		table_path(table, key_low(entry->key));
	}
	report_close_table(report, table,
			   has_waits(report->result) ? NO_WAITS : NEEDS_EVENTS("waits"));
	return NULL;
}

static void add_location(struct report *report, struct block *table, location_id location)
{
	scoped(tally_release) struct tally one = { 0 };

	tally_add(&one, location, 1);
	add_crowd(report, table, &one);
}

static void add_wait_statistics(struct report *report)
{
	static const struct column columns[] = {
		{ "metric", "kind", COLUMN_TEXT },
		{ "count", .kind = COLUMN_COUNT },
		{ "min", .kind = COLUMN_SECONDS },
		{ "lower_quartile", "25 %", COLUMN_SECONDS, FOR_WIDE_SCREENS },
		{ "median", .kind = COLUMN_SECONDS },
		{ "upper_quartile", "75 %", COLUMN_SECONDS, FOR_WIDE_SCREENS },
		{ "max", .kind = COLUMN_SECONDS },
	};
	struct block *table = document_table(&report->document, BLOCK_TABLE, "statistics",
					     "Single waits in the whole run");

	table_columns(table, columns, COUNT_OF(columns));
	vector_each(waits, &report->result->wait_statistics) {
		const double figures[] = { waits->count,	  waits->least,
					   waits->lower_quartile, waits->median,
					   waits->upper_quartile, waits->most };
		if (!is_asked_for(report, waits->metric))
			continue;
		add_kind(report, table, waits->metric);
		for (size_t i = 0; i < COUNT_OF(figures); i++)
			table_number(table, figures[i]);
	}
}

/* Its threshold is a share of the longest wait. */
struct error *view_worst_waits(struct report *report)
{
	static const struct column columns[] = {
		{ "seconds", "waiting", COLUMN_SECONDS }, { "begin", "at", COLUMN_SECONDS },
		{ "waiter", "who", COLUMN_TEXT },	  { "awaited", "for", COLUMN_TEXT },
		{ "metric", "kind", COLUMN_TEXT },	  { "callpath", "in", COLUMN_PATH },
	};
	const struct wait_instance *waits = report->result->worst_waits.items;
	scoped(tally_release) struct tally lengths = { 0 };

	TRY(require_wait(report));
	vector_each(wait, &report->result->worst_waits)
		if (is_asked_for(report, wait->metric) &&
		    selection_has(&report->selection, wait->waiter, wait->node))
			tally_add(&lengths, wait - waits, wait->seconds);
	tally_sort(&lengths);

	struct block *table =
		report_table(report, "The longest single waits, one per call path and kind",
			     columns, COUNT_OF(columns));
	vector_each(entry, &lengths.entries) {
		const struct wait_instance *wait = &waits[entry->key];
		if (!report_shows(report, wait->seconds, lengths.entries.items[0].sum) ||
		    (report->for_people && !report->request->has_threshold &&
		     table_row_count(table) == USUAL_WORST_WAITS))
			break;
		table_number(table, wait->seconds);
		table_number(table, wait->begin);
		add_location(report, table, wait->waiter);
		add_location(report, table, wait->awaited);
		add_kind(report, table, wait->metric);
		table_path(table, report_node(report, wait->node));
	}
	add_wait_statistics(report);
	report_close_table(report, table,
			   report->result->facts.is_profile ? NEEDS_EVENTS("single waits")
							    : NO_WAITS);
	return NULL;
}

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
		return is_asked_for(report, metric);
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
static void gather_causes(const struct report *report, struct ledger *ledger)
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
		struct details *details = ledger_add(ledger, node, blame->cause, seconds);
		tally_add(&details->partners, report_node(report, blame->waiting_node), seconds);
	}
	ledger->sums.total = total;
	tally_sort(&ledger->sums);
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
	scoped(ledger_release) struct ledger ledger = { 0 };

	if (!is_idleness(report->quantity.metric))
		TRY(require_wait(report));
	gather_causes(report, &ledger);

	struct block *table = report_table(
		report,
		is_idleness(report->quantity.metric)
			? document_format(&report->document, "Causes of idleness: %s",
					  seconds_text(ledger.sums.total).text)
			: waiting_heading(report, "Causes of waiting", ledger.sums.total),
		columns, COUNT_OF(columns));
	vector_each(entry, &ledger.sums.entries) {
		const struct details *details = start_row(report, table, &ledger, entry);
		if (!details)
			continue;
		add_crowd(report, table, &details->locations);
		table_path(table, entry->key);
		table_path(table, tally_largest(&details->partners).key);
	}
	report_close_table(
		report, table,
		report->result->facts.is_profile
			? NEEDS_EVENTS("the causes of waits")
			: "No wait was traced back to this code. (--no-causes skips the search.)");
	double unexplained = tally_of(&ledger.sums, ROOT_NODE);
	if (unexplained > 0 && report_shows(report, unexplained, ledger.sums.total))
		document_say(&report->document, BLOCK_NOTE,
			     NO_CALL_PATH " stands for waiting that no code explains.");
	return NULL;
}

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
	scoped(ledger_release) struct ledger ledger = { 0 };
	scoped(tally_release) struct tally means = { 0 };

	vector_each(cell, &cells)
		if (selection_has(&report->selection, cell->location, cell->node))
			ledger_add(&ledger, site_key(report, cell->node), cell->location,
				   cell->value);
	tally_sort(&ledger.sums);
	gather_means(report, &means);

	struct block *table = report_table(report,
					   document_format(&report->document, "Critical path: %s",
							   seconds_text(ledger.sums.total).text),
					   columns, COUNT_OF(columns));
	vector_each(entry, &ledger.sums.entries) {
		const struct details *details = start_row(report, table, &ledger, entry);
		if (!details)
			continue;
		double mean = tally_of(&means, entry->key);
		table_number(table, mean);
		table_number(table, MAX(entry->sum - mean, 0));
		add_crowd(report, table, &details->locations);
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
