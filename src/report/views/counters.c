/* counters and resources: what `tarry stat` measures. */
#include "model/counters.h"
#include "format/resources.h"
#include "report/choose.h"
#include "report/derive.h"

enum {
	STEPS_FOR_PEOPLE = 20
};

static void add_row(struct report *report, struct block *table, const char *id, double value,
		    struct amount text, double coverage, const char *meaning)
{
	table_text(table, id);
	table_text(table, document_format(&report->document, "%s", text.text));
	table_number(table, value);
	table_number(table, report->for_people && coverage >= 1 ? NAN : coverage);
	table_text(table, meaning);
}

struct block *add_counters_table(struct report *report, const char *key)
{
	static const struct column columns[] = {
		{ "metric", .kind = COLUMN_TEXT },
		{ "value", NULL, COLUMN_TEXT, FOR_PEOPLE },
		{ "value", NULL, COLUMN_NUMBER, FOR_SCRIPTS },
		{ "coverage", .kind = COLUMN_SHARE },
		{ "meaning", .kind = COLUMN_PROSE },
	};
	const struct result *result = report->result;
	scoped(selection_release) struct selection selection = { 0 };

	/* Anew, since a thread that mostly sleeps has events all the same. */
	error_free(choose_selection(result, report->request, &selection));

	scoped(vector_release) coverage_list counters = counters_covered(result, &selection);
	struct block *table = document_table(&report->document, BLOCK_TABLE, key, NULL);

	table_columns(table, columns, COUNT_OF(columns));
	vector_each(counter, &counters) {
		struct quantity quantity = quantity_of_metric(result, counter->metric);
		double total =
			counter->counted ? quantity_total(result, quantity, &selection) : NAN;
		add_row(report, table, quantity.id, total,
			counter->counted ? exact_count_text(total)
					 : (struct amount){ "not counted" },
			counter->counted ? counter->share : 0, quantity.meaning);
	}
	vector_each(formula, &report->derived.list) {
		const struct definition *definition = &formula->definition;
		double value = derived_total(result, formula, &selection);
		if (isnan(value) && !formula->is_own)
			continue;
		add_row(report, table, definition->id, value,
			isnan(value) ? (struct amount){ "no value" } : real_text(value), NAN,
			*definition->meaning ? definition->meaning : definition->text);
	}
	return table;
}

struct error *view_counters(struct report *report)
{
	report_close_table(report, add_counters_table(report, "rows"),
			   "No events were counted: 'tarry stat' and 'tarry run -e' do that.");
	if (report->result->resources.count)
		report->further_views = "resources, ranks --metric ID";
	return NULL;
}

static enum column_kind column_kind_for(enum resource kind)
{
	return resource_kinds[kind].unit == IN_BYTES	 ? COLUMN_BYTES
	       : resource_kinds[kind].unit == IN_NUMBERS ? COLUMN_COUNT
							 : COLUMN_SECONDS;
}

static bool is_same_moment(const struct resource_use *a, const struct resource_use *b)
{
	return a->rank == b->rank && a->seconds == b->seconds;
}

struct error *view_resources(struct report *report)
{
	const struct result *result = report->result;
	struct block *table = report_table(report, "Resources used so far", NULL, 0);
	double amounts[RESOURCE_COUNT] = { 0 }, next_seconds = 0;

	table_column(table, (struct column){ "rank", .kind = COLUMN_NUMBER });
	table_column(table, (struct column){ "time", .kind = COLUMN_SECONDS });
	for (enum resource kind = 0; kind < RESOURCE_COUNT; kind++)
		table_column(table,
			     (struct column){ resource_kinds[kind].id, resource_kinds[kind].title,
					      column_kind_for(kind) });
	vector_each(use, &result->resources) {
		bool is_last = use + 1 == result->resources.items + result->resources.count ||
			       use[1].rank != use->rank;
		if (use->resource < RESOURCE_COUNT)
			amounts[use->resource] = use->amount;
		if ((!is_last && (is_same_moment(use, use + 1) || use->seconds < next_seconds)) ||
		    !report_has_rank(report, use->rank))
			continue;
		next_seconds =
			is_last || !report->for_people
				? 0
				: use->seconds + result->facts.wall_seconds / STEPS_FOR_PEOPLE;
		table_number(table, use->rank);
		table_number(table, use->seconds);
		for (enum resource kind = 0; kind < RESOURCE_COUNT; kind++)
			table_number(table, amounts[kind]);
	}
	report_close_table(report, table, "Only 'tarry stat -o DIR' records the use of resources.");
	return NULL;
}
