/* ranks and metrics: totals with no call paths. */
#include "report/derive.h"
#include "report/view.h"

enum {
	BAR_WIDTH = 10
};

/* One column: a quantity by location. */
struct series {
	struct quantity quantity;
	double *values;
	char mark; /* in a bar */
};

typedef VECTOR(struct series) series_list;

static void series_release(series_list *list)
{
	vector_each(series, list)
		free(series->values);
	vector_release(list);
}

static void add_series(const struct report *report, series_list *list, struct quantity quantity,
		       char mark)
{
	vector_push(list, (struct series){ quantity,
					   quantity_by_location(report->result, quantity,
								&report->selection),
					   mark });
}

/* Stacks the series after the first, which is their sum; without such, draws the first. */
static const char *bar_of(struct report *report, const series_list *list, location_id id,
			  double longest)
{
	char bar[BAR_WIDTH + 1] = "";
	size_t drawn = 0;
	double sum = 0;

	for (size_t i = list->count > 1; longest > 0 && i < list->count && list->items[i].mark;
	     i++) {
		sum += list->items[i].values[id];
		while (drawn < BAR_WIDTH && drawn + 0.5 <= BAR_WIDTH * sum / longest)
			bar[drawn++] = list->items[i].mark;
	}
	return document_format(&report->document, "%s", bar);
}

static const char *label_of(struct report *report, const struct location *location)
{
	const char *label = report_text(report, location->label);

	if (location->kind == LOCATION_CHILD_PROCESS)
		label = document_format(&report->document, "process %s", label);
	if (location->cut_short)
		label = document_format(&report->document, "%s%scut short", label,
					*label ? ", " : "");
	return label;
}

static void add_locations(struct report *report, struct block *table, const series_list *list)
{
	const struct result *result = report->result;
	bool several_hosts = false;
	double longest = 0;

	for (location_id id = 0; id < result->locations.count; id++) {
		longest = fmax(longest, list->items->values[id]);
		several_hosts |= result->locations.items[id].host != result->locations.items->host;
	}
	for (location_id id = 0; id < result->locations.count; id++) {
		const struct location *location = &result->locations.items[id];
		if (!selection_has_location(&report->selection, id))
			continue;
		table_number(table, location->rank);
		table_number(table, location->thread);
		vector_each(series, list)
			table_number(table, series->values[id]);
		table_text(table, report->for_people ? bar_of(report, list, id, longest) : NULL);
		table_text(table, label_of(report, location));
		table_text(table, several_hosts || !report->for_people
					  ? report_text(report, location->host)
					  : NULL);
	}
}

struct spread {
	double least, sum, most, ranks;
};

static struct spread spread_over_ranks(const struct report *report, const double *by_location)
{
	const struct location *locations = report->result->locations.items;
	size_t count = report->result->locations.count;
	struct spread spread = { INFINITY, 0, -INFINITY };

	for (location_id id = 0; id < count;) {
		uint32_t rank = locations[id].rank;
		bool selected = false;
		double sum = 0;
		for (; id < count && locations[id].rank == rank; id++) {
			selected |= selection_has_location(&report->selection, id);
			sum += by_location[id];
		}
		if (selected)
			spread = (struct spread){ MIN(spread.least, sum), spread.sum + sum,
						  MAX(spread.most, sum), spread.ranks + 1 };
	}
	return spread;
}

static void add_spreads(struct report *report, const series_list *list)
{
	if (report->formula || spread_over_ranks(report, list->items->values).ranks < 2)
		return;

	struct block *table = document_table(&report->document, BLOCK_TABLE, "over_ranks", NULL);
	table_column(table, (struct column){ "metric", "over ranks", COLUMN_TEXT });
	table_column(table, quantity_column(report, "min", FOR_ALL));
	table_column(table, quantity_column(report, "mean", FOR_ALL));
	table_column(table, quantity_column(report, "max", FOR_ALL));
	vector_each(series, list) {
		struct spread spread = spread_over_ranks(report, series->values);
		table_text(table,
			   report->for_people ? series->quantity.words : series->quantity.id);
		table_number(table, spread.least);
		table_number(table, spread.sum / spread.ranks);
		table_number(table, spread.most);
	}
}

/* Returns the heading. People are not shown the rarer parts where there is none of them. */
static const char *add_parts_of_time(struct report *report, series_list *list)
{
	static const char marks[PARTS_OF_TIME] = { '#', '=', '.', 'z', '_', '+' };
	bool knows_waits = has_waits(report->result);
	const char *heading = "Ranks:";

	for (enum derived_quantity which = 0; which < PARTS_OF_TIME; which++) {
		struct quantity part = quantity_derived(which);
		bool is_usual = which < (knows_waits ? QUANTITY_IDLE : QUANTITY_WAITING) ||
				(knows_waits && !report->for_people);
		if (!is_usual && report_total(report, part) <= 0)
			continue;
		add_series(report, list, part, marks[which]);
		heading = document_format(
			&report->document, "%s%s %c %s%s", heading, which ? "," : "", marks[which],
			part.words,
			which == QUANTITY_COMMUNICATING && !knows_waits ? " or waiting" : "");
	}
	return heading;
}

static struct column column_of(const struct series *series, bool is_first)
{
	const struct quantity *quantity = &series->quantity;
	bool extra = !is_first && (quantity->metric != METRIC_NONE || series->mark == '+');

	return (struct column){ quantity->id, series->mark == '=' ? "comm." : quantity->words,
				column_kind_of(quantity->unit),
				extra ? FOR_WIDE_SCREENS : FOR_ALL };
}

struct error *view_ranks(struct report *report)
{
	static const struct column names[] = { { "rank", .kind = COLUMN_NUMBER },
					       { "thread", .kind = COLUMN_NUMBER } };
	scoped(series_release) series_list list = { 0 };
	bool splits_time =
		!report->formula && report->quantity.metric == time_metric_of(report->result);

	vector_push(&list, (struct series){ report->quantity, report_by_location(report), '#' });
	struct block *table = report_table(report,
					   splits_time ? add_parts_of_time(report, &list)
						       : report_heading(report, "Ranks"),
					   names, COUNT_OF(names));
	if (splits_time && report->quantity.metric == METRIC_TIME &&
	    result_cells(report->result, METRIC_CPU_TIME).count)
		add_series(report, &list, quantity_of_metric(report->result, METRIC_CPU_TIME), 0);
	vector_each(series, &list)
		table_column(
			table,
			report->formula
				? quantity_column(report, report->formula->definition.id, FOR_ALL)
				: column_of(series, series == list.items));
	table_column(table, (struct column){ "bar", "", COLUMN_TEXT, FOR_PEOPLE });
	table_column(table, (struct column){ "label", .kind = COLUMN_TEXT });
	table_column(table, (struct column){ "host", NULL, COLUMN_TEXT, FOR_WIDE_SCREENS });
	add_locations(report, table, &list);
	add_spreads(report, &list);
	report_close_table(report, table, "No thread was recorded.");
	return NULL;
}

struct error *view_metrics(struct report *report)
{
	static const struct column columns[] = {
		{ "id", .kind = COLUMN_TEXT },
		{ "total", "total", COLUMN_TEXT, FOR_PEOPLE },
		{ "total", NULL, COLUMN_NUMBER, FOR_SCRIPTS },
		{ "unit", NULL, COLUMN_TEXT, FOR_SCRIPTS },
		{ "meaning", .kind = COLUMN_PROSE },
	};
	static const char *const units[] = {
		[COLUMN_SECONDS] = "seconds", [COLUMN_COUNT] = "count", [COLUMN_BYTES] = "bytes"
	};
	struct block *table = report_table(report, "Metrics", columns, COUNT_OF(columns));

	for (size_t i = 0; i < quantity_count(report->result); i++) {
		struct quantity quantity = quantity_at(report->result, i);
		enum column_kind kind = column_kind_of(quantity.unit);
		double total = report_total(report, quantity);
		if (total == 0)
			continue;
		table_text(table, quantity.id);
		table_text(table,
			   document_format(&report->document, "%s", number_text(kind, total).text));
		table_number(table, total);
		table_text(table, units[kind]);
		table_text(table, quantity.meaning);
	}
	vector_each(formula, &report->derived.list) {
		const struct definition *definition = &formula->definition;
		double total = derived_total(report->result, formula, &report->selection);
		table_text(table, definition->id);
		table_text(table, document_format(&report->document, "%s", real_text(total).text));
		table_number(table, total);
		table_text(table, "derived");
		table_text(table, *definition->meaning ? definition->meaning : definition->text);
	}
	report_close_table(report, table, "Nothing was measured here.");
	return NULL;
}
