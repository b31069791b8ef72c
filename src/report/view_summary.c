/* summary and efficiency: the run as a whole. */
#include <string.h>

#include "analysis/findings/efficiency.h"
#include "analysis/findings/findings.h"
#include "analysis/findings/hot_spots.h"
#include "base/amounts.h"
#include "model/counters.h"
#include "model/short_name.h"
#include "report/derive.h"
#include "report/text.h"
#include "report/view.h"

/* A screen has 24 lines. These are what the fixed parts leave to findings and hot spots. */
enum {
	FREE_LINES = 12,
	LEAST_HOT_SPOTS = 3,
	MOST_HOT_SPOTS = 10,
};

#define LEAST_SHARE 0.005
#define ONLY_JOINING 0.95 /* of a thread's time */

static bool fills_screen(const struct report *report)
{
	return report->for_people && !report->on_page;
}

/* A stream's time runs beside its host's, and a thread that only joins others lacks nothing. */
static void choose_workers(const struct report *report, bool *workers)
{
	const struct result *result = report->result;
	scoped(free_pointer) double *time = quantity_by_location(
		result, quantity_of_metric(result, METRIC_TIME), &(struct selection){ 0 });
	scoped(free_pointer) double *joining = quantity_by_location(
		result, quantity_of_metric(result, METRIC_JOIN_WAIT), &(struct selection){ 0 });
	size_t count = 0;

	for (location_id id = 0; id < result->locations.count; id++)
		count += workers[id] = selection_has_location(&report->selection, id) &&
				       result->locations.items[id].kind != LOCATION_DEVICE_STREAM &&
				       joining[id] <= ONLY_JOINING * time[id];
	for (location_id id = 0; !count && id < result->locations.count; id++)
		workers[id] = selection_has_location(&report->selection, id);
}

static void add_time_split(struct report *report)
{
	const struct result *result = report->result;
	scoped(free_pointer) bool *workers = allocate(result->locations.count, sizeof *workers);
	const struct selection selection = { workers, report->selection.nodes };

	choose_workers(report, workers);
	double time = quantity_total(result, quantity_of_metric(result, time_metric_of(result)),
				     &selection);
	struct block *record = document_table(&report->document, BLOCK_RECORD, "time", NULL);
	scoped(vector_release) text_buffer line = { 0 };
	bool only_computing = true;

	for (enum derived_quantity which = 0; which < PARTS_OF_TIME; which++) {
		struct quantity part = quantity_derived(which);
		double seconds = quantity_total(result, part, &selection);
		if (which == QUANTITY_COMMUNICATING && !has_waits(report->result))
			part.words = "communicating or waiting";
		if (which == QUANTITY_MANAGEMENT && !has_waits(report->result))
			part.words = "in other runtime calls";
		record_number(record, part.id, COLUMN_SECONDS,
			      which != QUANTITY_WAITING || has_waits(report->result) ? seconds
										     : NAN);
		if (seconds < LEAST_SHARE * time || time <= 0)
			continue;
		buffer_add_format(&line, "%s%s %s", line.count ? "   " : "", part.words,
				  percent_text(seconds / time).text);
		only_computing &= which == QUANTITY_COMPUTING;
	}
	if (!only_computing && !report->on_page)
		document_say(&report->document, BLOCK_PARAGRAPH, "%s", buffer_text(&line));
}

static void say_efficiency(struct report *report, const struct efficiency *e)
{
	scoped(vector_release) text_buffer line = { 0 };

	buffer_add_format(&line, "parallel efficiency %.2f", e->parallel);
	if (e->ranks > 1)
		buffer_add_format(&line, " = load balance %.2f x communication %.2f",
				  e->load_balance, e->communication);
	if (e->ranks > 1 && e->threads > e->ranks)
		buffer_add_format(&line, " x threads %.2f", e->of_threads);
	if (e->ranks == 1 && !isnan(e->serial_code))
		buffer_add_format(&line, " = serial code %.2f x load balance %.2f x sync. %.2f",
				  e->serial_code * e->of_ranks, e->thread_balance,
				  e->synchronisation);
	document_say(&report->document, BLOCK_PARAGRAPH, "%s", buffer_text(&line));
}

static void add_efficiency(struct report *report)
{
	struct efficiency efficiency = efficiency_of(report->result, &report->selection);

	if (efficiency.threads < 2)
		return;
	if (!report->on_page)
		say_efficiency(report, &efficiency);

	struct block *record = document_table(&report->document, BLOCK_RECORD, "efficiency", NULL);
	record_number(record, "parallel", COLUMN_RATIO, efficiency.parallel);
	record_number(record, "load_balance", COLUMN_RATIO, efficiency.load_balance);
	record_number(record, "communication", COLUMN_RATIO, efficiency.communication);
	if (efficiency.threads == efficiency.ranks)
		return;
	record_number(record, "threads", COLUMN_RATIO, efficiency.of_threads);
	record_number(record, "serial_code", COLUMN_RATIO, efficiency.serial_code);
	record_number(record, "thread_balance", COLUMN_RATIO, efficiency.thread_balance);
	record_number(record, "synchronisation", COLUMN_RATIO, efficiency.synchronisation);
}

/* Returns the lines that they take. People get as many as fit, and at least one. */
static size_t add_findings(struct report *report, const struct code_roles *roles)
{
	static const struct column columns[] = {
		{ "text", .kind = COLUMN_TEXT },
		{ "saving", .kind = COLUMN_SECONDS },
		{ "kind", .kind = COLUMN_TEXT },
		{ "waiting_callpath", .kind = COLUMN_PATH },
		{ "cause_callpath", .kind = COLUMN_PATH },
	};
	scoped(findings_release) finding_list findings =
		findings_make(report->result, &report->selection, roles);
	struct block *list = document_table(&report->document, BLOCK_LIST, "findings", NULL);
	size_t lines = 0;

	table_columns(list, columns, COUNT_OF(columns));
	vector_each(finding, &findings) {
		size_t more = paragraph_lines(finding->text, report->width - strlen("1. "));
		if (fills_screen(report) && lines && lines + more > FREE_LINES - LEAST_HOT_SPOTS)
			break;
		lines += more;
		table_text(list, document_keep(&report->document, take(&finding->text)));
		table_number(list, finding->saving);
		table_text(list, finding->kind);
		table_path(list, report_node(report, finding->waiting_node));
		table_path(list, report_node(report, finding->cause_node));
	}
	return lines;
}

static const char *whereabouts(struct report *report, const struct hot_spot *spot)
{
	if (!spot->caller)
		return report_name(report, spot->place);

	scoped(free_pointer) char *caller =
		short_name(report_name(report, spot->caller), BREVITY_TWO_SCOPES);
	return document_format(&report->document, "in %s", caller);
}

static void add_hot_spots(struct report *report, const struct code_roles *roles, size_t limit)
{
	scoped(free_pointer) double *by_node =
		quantity_by_node(report->result, report->quantity, &report->selection);
	scoped(vector_release) hot_spot_list spots =
		hot_spots_find(report->result, &report->outline, roles, by_node, limit);
	struct block *table = document_table(&report->document, BLOCK_TABLE, "hot_spots", NULL);
	double whole = report_total(report, report->quantity);

	table_column(table, (struct column){ "share", .kind = COLUMN_SHARE });
	table_column(table, (struct column){ "value", report->quantity.words,
					     column_kind_of(report->quantity.unit) });
	table_column(table, (struct column){ "function", .kind = COLUMN_NAME });
	table_column(table, (struct column){ "where", "mostly", COLUMN_NAME });
	table_column(table, (struct column){ "simd", .kind = COLUMN_TEXT });
	vector_each(spot, &spots) {
		if (spot->value < LEAST_SHARE * whole)
			break;
		table_number(table, share_of(spot->value, whole));
		table_number(table, spot->value);
		table_text(table, report_name(report, spot->function));
		table_text(table, whereabouts(report, spot));
		table_text(table, spot->caller
					  ? NULL
					  : report_vector_words(report,
								report_frame(report, spot->place)));
	}
}

static size_t lines_of_trouble(const struct report *report)
{
	const struct run_facts *facts = &report->result->facts;
	size_t lines = facts->incomplete || facts->exit_status || facts->fatal_signal ? 2 : 0;

	vector_each(warning, &report->result->warnings)
		lines += paragraph_lines(report_text(report, *warning),
					 report->width - strlen("Warning: "));
	return lines;
}

struct error *view_summary(struct report *report)
{
	/* `tarry stat` has no call paths to find anything in. */
	if (result_only_counts(report->result)) {
		add_counters_table(report, "counters");
		if (!report->for_people)
			document_table(&report->document, BLOCK_LIST, "findings", NULL);
		report->further_views = report->result->resources.count
						? "resources, ranks --metric ID"
						: "ranks --metric ID";
		return NULL;
	}

	double time = report_total(
		report, quantity_of_metric(report->result, time_metric_of(report->result)));
	scoped(code_roles_release) struct code_roles roles;

	code_roles_find(&roles, &report->result->tree, report->detail);
	if (time > 0)
		add_time_split(report);
	else if (report_total(report, report->quantity) == 0)
		document_say(&report->document, BLOCK_PARAGRAPH, "No time was recorded here.");
	add_efficiency(report);

	size_t lines = add_findings(report, &roles) + lines_of_trouble(report);
	size_t room = FREE_LINES - MIN(lines, FREE_LINES - LEAST_HOT_SPOTS);
	add_hot_spots(report, &roles,
		      fills_screen(report) ? MIN(room, MOST_HOT_SPOTS) : MOST_HOT_SPOTS);
	if (report->result->coverage.count || report->result->formulas.count)
		add_counters_table(report, "counters");
	report->further_views = report->result->wait_links.count
					? "top-down, waits, causes, ranks"
					: "top-down, bottom-up, flat, source";
	return NULL;
}

static void add_factor(struct block *table, const char *name, int depth, double value,
		       const char *meaning)
{
	if (isnan(value))
		return;
	table_number(table, value);
	table_number(table, depth);
	table_text(table, name);
	table_text(table, meaning);
}

static void add_rank_factors(struct block *table, const struct efficiency *e, int depth)
{
	add_factor(table, depth ? "ranks" : "parallel", depth, e->of_ranks, "all time in MPI");
	add_factor(table, "load balance", depth + 1, e->load_balance,
		   "some ranks have more work than others");
	add_factor(table, "communication", depth + 1, e->communication,
		   "even the busiest rank is in MPI");
	add_factor(table, "serialisation", depth + 2, e->serialisation,
		   "ranks wait for each other in turn");
	add_factor(table, "transfer", depth + 2, e->transfer,
		   "moving data, and starting and ending MPI");
}

static void add_thread_factors(struct block *table, const struct efficiency *e, int depth)
{
	add_factor(table, depth ? "threads" : "parallel", depth, e->of_threads,
		   "threads that do no work outside MPI");
	add_factor(table, "serial code", depth + 1, e->serial_code,
		   "threads are idle, as no work is given to them");
	add_factor(table, "thread balance", depth + 1, e->thread_balance,
		   "threads wait at barriers, joins and for tasks");
	add_factor(table, "synchronisation", depth + 1, e->synchronisation,
		   "locks, and the threading runtime's own time");
}

/* What the POP method compares between runs: the counters outside parallel runtimes. */
static void add_useful_counts(struct report *report)
{
	const struct result *result = report->result;
	const struct formula *ipc = derived_find(&report->derived, "ipc");
	const struct formula *ghz = derived_find(&report->derived, "ghz");
	if (!ipc || !ghz || ipc->is_own)
		return;

	scoped(free_pointer) bool *nodes = allocate(result->tree.nodes.count, sizeof *nodes);
	const struct selection useful = { report->selection.locations, nodes };
	for (node_id node = 0; node < result->tree.nodes.count; node++)
		nodes[node] = selection_has_node(&report->selection, node) &&
			      node_frame(&result->tree, node)->paradigm == PARADIGM_USER;

	double instructions =
		quantity_total(result, derived_operand(result, ipc->steps.items->operand), &useful);
	double per_cycle = derived_total(result, ipc, &useful),
	       rate = derived_total(result, ghz, &useful);
	struct block *record = document_table(&report->document, BLOCK_RECORD, "useful", NULL);
	record_number(record, "instructions", COLUMN_COUNT, instructions);
	record_number(record, "ipc", COLUMN_REAL, per_cycle);
	record_number(record, "ghz", COLUMN_REAL, rate);
	if (!isnan(per_cycle + rate))
		document_say(&report->document, BLOCK_PARAGRAPH,
			     "Useful work: %s instructions, %s per cycle, at %s GHz.",
			     count_text(instructions).text, real_text(per_cycle).text,
			     real_text(rate).text);
}

struct error *view_efficiency(struct report *report)
{
	static const struct column columns[] = {
		{ "value", .kind = COLUMN_RATIO },
		{ "depth", .kind = COLUMN_DEPTH },
		{ "efficiency", .kind = COLUMN_TEXT },
		{ "meaning", "what lowers it", COLUMN_PROSE, FOR_PEOPLE },
	};
	struct efficiency e = efficiency_of(report->result, &report->selection);
	struct block *table =
		report_table(report, "Efficiency: each is the product of those below it", columns,
			     COUNT_OF(columns));

	bool has_threads = e.threads > e.ranks;
	bool has_ranks = e.ranks && (!has_threads || e.ranks > 1 || e.of_ranks < 1 - LEAST_SHARE);

	if (has_threads && has_ranks)
		add_factor(table, "parallel", 0, e.parallel,
			   "all time of threads outside own code");
	if (has_ranks)
		add_rank_factors(table, &e, has_threads);
	if (has_threads)
		add_thread_factors(table, &e, has_ranks);
	if (has_ranks) {
		document_say(
			&report->document, BLOCK_PARAGRAPH,
			"Of %s, the average rank is outside MPI for %s and the busiest for %s.",
			seconds_text(e.runtime).text, seconds_text(e.mean_useful).text,
			seconds_text(e.most_useful).text);
	}
	add_useful_counts(report);
	report_close_table(report, table, "No time was recorded here.");
	return NULL;
}
