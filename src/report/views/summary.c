/* summary: how the time divides, what is worth fixing, and the hottest code. */
#include <string.h>

#include "analysis/findings/efficiency.h"
#include "analysis/findings/findings.h"
#include "analysis/findings/hot_spots.h"
#include "base/amounts.h"
#include "model/children.h"
#include "model/counters.h"
#include "model/short_name.h"
#include "model/tally.h"
#include "report/derive.h"
#include "report/formats/text/text.h"
#include "report/view.h"

/* A screen has 24 lines. These are what the fixed parts leave to findings and hot spots. */
enum {
	FREE_LINES = 12,
	LEAST_HOT_SPOTS = 3,
	MOST_HOT_SPOTS = 10,
};

#define GAP "   "
#define LEAST_SHARE 0.005
#define MUCH_UNNAMED 0.25
#define MUCH_STARTUP 0.1  /* of the run */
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
	double repeated = awaited_children_of(result, &selection).repeated;
	double time = quantity_total(result, quantity_of_metric(result, time_metric_of(result)),
				     &selection) -
		      repeated;
	struct block *record = document_table(&report->document, BLOCK_RECORD, "time", NULL);
	scoped(vector_release) text_buffer line = { 0 };
	bool only_computing = true;

	for (enum derived_quantity which = 0; which < PARTS_OF_TIME; which++) {
		struct quantity part = quantity_derived(which);
		double seconds = quantity_total(result, part, &selection) -
				 (which == QUANTITY_OFF_CPU ? repeated : 0);
		if (which == QUANTITY_COMMUNICATING && !has_waits(report->result))
			part.words = "communicating or waiting";
		if (which == QUANTITY_MANAGEMENT && !has_waits(report->result))
			part.words = "in other runtime calls";
		record_number(record, part.id, COLUMN_SECONDS,
			      which != QUANTITY_WAITING || has_waits(report->result) ? seconds
										     : NAN);
		if (seconds < LEAST_SHARE * time || time <= 0)
			continue;
		scoped(free_pointer) char *share =
			text_format("%s %s", part.words, percent_text(seconds / time).text);
		if (line.count && line.count + strlen(GAP) + strlen(share) > report->width &&
		    !report->on_page) {
			document_say(&report->document, BLOCK_PARAGRAPH, "%s", buffer_text(&line));
			line.count = 0;
		}
		buffer_add_format(&line, "%s%s", line.count ? GAP : "", share);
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

/* Starting MPI lowers the factor of communication, which misleads in a short run. */
static bool say_efficiency_without_startup(struct report *report, const struct efficiency *e)
{
	double share = e->startup / e->runtime;

	if (share < MUCH_STARTUP || e->ranks < 2)
		return false;
	document_say(&report->document, BLOCK_PARAGRAPH,
		     "without starting and ending MPI it is %.2f",
		     MIN(e->parallel / (1 - share), 1));
	return true;
}

static void add_efficiency_record(struct report *report, const struct efficiency *e)
{
	struct block *record = document_table(&report->document, BLOCK_RECORD, "efficiency", NULL);
	record_number(record, "parallel", COLUMN_RATIO, e->parallel);
	record_number(record, "load_balance", COLUMN_RATIO, e->load_balance);
	record_number(record, "communication", COLUMN_RATIO, e->communication);
	if (e->threads == e->ranks)
		return;
	record_number(record, "threads", COLUMN_RATIO, e->of_threads);
	record_number(record, "serial_code", COLUMN_RATIO, e->serial_code);
	record_number(record, "thread_balance", COLUMN_RATIO, e->thread_balance);
	record_number(record, "synchronisation", COLUMN_RATIO, e->synchronisation);
}

/* Returns the lines that it takes beyond the usual one. */
static size_t add_efficiency(struct report *report)
{
	struct efficiency efficiency = efficiency_of(report->result, &report->selection);

	if (efficiency.threads < 2)
		return 0;
	add_efficiency_record(report, &efficiency);
	if (report->on_page)
		return 0;
	say_efficiency(report, &efficiency);
	return say_efficiency_without_startup(report, &efficiency);
}

/* Returns `lines` and those that they take. People get as many as fit, and at least one. */
static size_t add_findings(struct report *report, finding_list *findings, size_t lines)
{
	static const struct column columns[] = {
		{ "text", .kind = COLUMN_TEXT },
		{ "saving", .kind = COLUMN_SECONDS },
		{ "kind", .kind = COLUMN_TEXT },
		{ "waiting_callpath", .kind = COLUMN_PATH },
		{ "cause_callpath", .kind = COLUMN_PATH },
	};
	struct block *list = document_table(&report->document, BLOCK_LIST, "findings", NULL);

	table_columns(list, columns, COUNT_OF(columns));
	vector_each(finding, findings) {
		size_t more = paragraph_lines(finding->text, report->width - strlen("1. "));
		if (fills_screen(report) && table_row_count(list) &&
		    lines + more > FREE_LINES - LEAST_HOT_SPOTS)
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

/* Of the fixes whose text add_findings() has not taken. NULL if there is none. */
static const char *notice_of_more(struct report *report, const finding_list *findings)
{
	size_t count = 0;
	double saving = 0;

	vector_each(finding, findings)
		if (finding->text && finding->saving > 0) {
			count++;
			saving = MAX(saving, finding->saving);
		}
	if (!count)
		return NULL;
	return document_format(&report->document,
			       "%zu more %s up to %s: see tarry view or --format json.", count,
			       count > 1 ? "findings would each save" : "finding would save",
			       seconds_text(saving).text);
}

static const char *plain_name(const struct report *report, frame_id frame)
{
	return frame_plain_name(&report->result->tree, report_frame(report, frame));
}

static const char *whereabouts(struct report *report, const struct hot_spot *spot)
{
	if (!spot->caller)
		return report_name(report, spot->place);

	scoped(free_pointer) char *caller =
		short_name(plain_name(report, spot->caller), BREVITY_TWO_SCOPES);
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
		table_text(table, report->for_people ? plain_name(report, spot->function)
						     : report_name(report, spot->function));
		table_text(table, whereabouts(report, spot));
		table_text(table, spot->caller
					  ? NULL
					  : report_vector_words(report,
								report_frame(report, spot->place)));
	}
}

/* What to do if much of the time is in code that has no name of use. NULL if little is. */
static const char *advice_on_names(struct report *report, const struct code_roles *roles)
{
	const struct tree *tree = &report->result->tree;
	scoped(free_pointer) double *seconds =
		quantity_by_node(report->result, report->quantity, &report->selection);
	scoped(tally_release) struct tally unnamed = { 0 };
	double in_python = 0, whole = 0;

	for (node_id node = 1; node < tree->nodes.count; node++) {
		const struct frame *frame = node_frame(tree, roles->named[node]);
		whole += seconds[node];
		if (seconds[node] > 0 && frame_runs_python(tree, frame))
			in_python += seconds[node];
		else if (seconds[node] > 0 && frame->module && frame_is_unnamed(tree, frame))
			tally_add(&unnamed, frame->module, seconds[node]);
	}
	if (in_python > MUCH_UNNAMED * whole)
		return "This Python's frames cannot be read, so its script counts as one function.";
	if (tally_largest(&unnamed).sum <= MUCH_UNNAMED * whole ||
	    report->result->facts.missing_binaries || report->result->facts.is_profile)
		return NULL;
	return document_format(
		&report->document,
		"%s has no symbols: install its debug package, then run 'tarry analyze'.",
		basename(tree_text(tree, tally_largest(&unnamed).key)));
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

	const char *advice = report->for_people ? advice_on_names(report, &roles) : NULL;
	size_t lines = add_efficiency(report) + lines_of_trouble(report) +
		       (advice ? paragraph_lines(advice, report->width) : 0);
	scoped(findings_release) finding_list findings =
		findings_make(report->result, &report->selection, &roles);
	lines = add_findings(report, &findings, lines);

	const char *more = notice_of_more(report, &findings);
	size_t room = FREE_LINES - MIN(lines, FREE_LINES - LEAST_HOT_SPOTS) - (more != NULL);
	add_hot_spots(report, &roles,
		      fills_screen(report) ? MIN(room, MOST_HOT_SPOTS) : MOST_HOT_SPOTS);
	if (report->result->coverage.count || report->result->formulas.count)
		add_counters_table(report, "counters");
	if (more)
		document_say(&report->document, BLOCK_NOTE, "%s", more);
	if (advice)
		document_say(&report->document, BLOCK_NOTE, "%s", advice);
	report->further_views = report->result->wait_links.count
					? "top-down, waits, causes, ranks"
					: "top-down, bottom-up, flat, source";
	return NULL;
}
