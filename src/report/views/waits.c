/* waits and worst-waits: who waits for whom, and where. */
#include "report/views/breakdown.h"

enum {
	USUAL_WORST_WAITS = 10
};

#define NO_WAITS "Nothing waits here."

static void add_kind(const struct report *report, struct block *table, metric_id metric)
{
	struct quantity kind = quantity_of_metric(report->result, metric);

	table_text(table, report->for_people ? kind.words : kind.id);
}

static void gather_waits(const struct report *report, struct breakdown *breakdown)
{
	scoped(vector_release) cell_list cells =
		quantity_cells(report->result, &report->quantity, &report->selection);

	vector_each(cell, &cells)
		breakdown_add(breakdown, map_pair(cell->metric, report_node(report, cell->node)),
			      cell->location, cell->value);
	vector_each(link, &report->result->wait_links) {
		struct row_details *details = breakdown_find(
			breakdown, map_pair(link->metric, report_node(report, link->node)));
		if (details && selection_has(&report->selection, link->waiter, link->node)) {
			tally_add(&details->partners, link->awaited, link->seconds);
			details->count += link->count;
		}
	}
	tally_sort(&breakdown->sums);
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
	scoped(breakdown_release) struct breakdown breakdown = { 0 };

	TRY(require_wait(report));
	gather_waits(report, &breakdown);

	struct block *table =
		report_table(report, waiting_heading(report, "Waits", breakdown.sums.total),
			     columns, COUNT_OF(columns));
	vector_each(entry, &breakdown.sums.entries) {
		const struct row_details *details =
			breakdown_start_row(report, table, &breakdown, entry);
		if (!details)
			continue;
		table_number(table, details->count > 0 ? details->count : NAN);
		table_crowd(report, table, &details->locations);
		table_crowd(report, table, &details->partners);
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
	table_crowd(report, table, &one);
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
		if (!is_wait_asked_for(report, waits->metric))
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
		if (is_wait_asked_for(report, wait->metric) &&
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
