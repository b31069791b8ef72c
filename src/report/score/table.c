/* The table of `tarry score`, in scorep-score's columns. */
#include <string.h>

#include "base/text_buffer.h"
#include "report/score/score.h"

const char *score_order_name(size_t order)
{
	static const char *const names[] = { "maxbuffer", "totaltime", "timepervisit",
					     "visits",	  "name",      NULL };
	return names[order];
}

static double order_key(const struct score_sums *sums, enum score_order order)
{
	switch (order) {
	case BY_BUFFER:
		return sums->largest_bytes;
	case BY_TIME:
		return sums->seconds;
	case BY_TIME_PER_VISIT:
		return sums->visits > 0 ? sums->seconds / sums->visits : 0;
	case BY_VISITS:
		return sums->visits;
	default:
		return 0;
	}
}

static int compare_rows(const void *left, const void *right, void *order)
{
	const struct score_row *a = left, *b = right;
	enum score_order by = *(enum score_order *)order;

	return COMPARE(order_key(&b->sums, by), order_key(&a->sums, by)) ?: strcmp(a->name, b->name) ?: strcmp(a->symbol, b->symbol);
}

void score_sort(struct score *score, enum score_order order)
{
	qsort_r(score->rows.items, score->rows.count, sizeof *score->rows.items, compare_rows,
		&order);
}

static bool is_empty(const struct score_sums *sums)
{
	return sums->visits == 0 && sums->seconds == 0 && sums->bytes == 0;
}

static void add_row(struct block *table, const struct score *score, const char *mark,
		    const char *type, const struct score_sums *sums, const char *name)
{
	double all_seconds = score->whole.groups[ALL_GROUP].seconds;

	table_text(table, mark);
	table_text(table, type);
	table_number(table, sums->largest_bytes);
	table_number(table, sums->visits);
	table_number(table, sums->seconds);
	table_number(table, all_seconds > 0 ? round(1000 * sums->seconds / all_seconds) / 10 : NAN);
	table_number(table, sums->visits > 0 ? 1e6 * sums->seconds / sums->visits : NAN);
	table_text(table, name);
}

static void add_groups(struct document *document, struct block *table, const struct score *score,
		       const struct score_estimate *estimate, const char *mark)
{
	unsigned order[GROUP_COUNT];

	for (unsigned group = 0, at; group < GROUP_COUNT; order[at] = group++)
		for (at = group; at && estimate->groups[order[at - 1]].largest_bytes <
					       estimate->groups[group].largest_bytes;
		     at--)
			order[at] = order[at - 1];
	for (const unsigned *group = order; group < order + GROUP_COUNT; group++) {
		const struct score_sums *sums = &estimate->groups[*group],
					*whole = &score->whole.groups[*group];
		bool is_kept = estimate == &score->kept;
		if (!is_empty(whole))
			add_row(table, score, is_kept && sums->visits < whole->visits ? "*" : mark,
				group_name(*group), sums,
				document_format(document, "%s%s", group_name(*group),
						is_kept ? "-FLT" : ""));
	}
}

static void add_estimates(struct document *document, const struct score *score,
			  const struct score_estimate *estimate)
{
	const struct score_sums *all = &estimate->groups[ALL_GROUP];
	double seconds = score->whole.groups[ALL_GROUP].seconds;
	struct block *record = document_table(document, BLOCK_RECORD, "estimate", NULL);

	record_number(record, "trace_bytes", COLUMN_BYTES, all->bytes);
	record_number(record, "largest_rank_bytes", COLUMN_BYTES, all->largest_bytes);
	record_number(record, "throttled_trace_bytes", COLUMN_BYTES,
		      round(estimate->throttled_bytes));
	record_number(record, "overhead_seconds", COLUMN_SECONDS, estimate->overhead_seconds);
	record_number(record, "throttled_overhead_seconds", COLUMN_SECONDS,
		      estimate->throttled_overhead_seconds);
	document_say(document, BLOCK_PARAGRAPH,
		     "Estimated aggregate size of event trace: %s with --trace --no-throttle (at "
		     "most %s for one rank), and %s with --trace alone.",
		     bytes_text(all->bytes).text, bytes_text(all->largest_bytes).text,
		     bytes_text(estimate->throttled_bytes).text);
	document_say(
		document, BLOCK_PARAGRAPH,
		"Estimated overhead, on %s in all threads: %s with --no-throttle, and %s without.",
		seconds_text(seconds).text, seconds_text(estimate->overhead_seconds).text,
		seconds_text(estimate->throttled_overhead_seconds).text);
}

static const char *symbols_of(struct document *document, const struct score_row *row)
{
	scoped(vector_release) text_buffer text = { 0 };

	buffer_add(&text, row->symbol, strlen(row->symbol));
	vector_each(symbol, &row->other_symbols) {
		buffer_add(&text, " ", 1);
		buffer_add(&text, *symbol, strlen(*symbol));
	}
	return document_format(document, "%s", buffer_text(&text));
}

void score_describe(struct document *document, const struct score *score,
		    struct score_layout layout)
{
	static const struct column columns[] = {
		{ "flt", .kind = COLUMN_TEXT },
		{ "type", .kind = COLUMN_TEXT },
		{ "max_buf", "max_buf[B]", COLUMN_NUMBER },
		{ "visits", .kind = COLUMN_NUMBER },
		{ "time", "time[s]", COLUMN_REAL },
		{ "time_percent", "time[%]", COLUMN_NUMBER },
		{ "us_per_visit", "time/visit[us]", COLUMN_REAL },
		{ "region", .kind = COLUMN_PROSE },
	};
	const char *kept = layout.has_filter ? "-" : NULL;

	add_estimates(document, score, &score->kept);
	struct block *table = document_table(document, BLOCK_TABLE, "rows", NULL);
	table_columns(table, columns, COUNT_OF(columns));
	add_groups(document, table, score, &score->whole, kept);
	if (layout.has_filter) {
		add_groups(document, table, score, &score->kept, kept);
		add_row(table, score, "+", "FLT", &score->filtered, "FLT");
	}
	vector_each(row, &score->rows)
		if (layout.lists_regions && row->group != REST_GROUP && !is_empty(&row->sums))
			add_row(table, score,
				row->is_filtered	  ? "+"
				: row->is_partly_filtered ? "*"
							  : kept,
				group_name(row->group), &row->sums,
				layout.shows_symbols && *row->symbol ? symbols_of(document, row)
								     : row->name);
}
