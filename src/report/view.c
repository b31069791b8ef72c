#include "report/view.h"

double *report_sums(const struct report *report, struct quantity quantity)
{
	scoped(free_pointer) double *full =
		quantity_by_node(report->result, quantity, &report->selection);

	return outline_sums(&report->outline, &report->result->tree, full);
}

double report_total(const struct report *report, struct quantity quantity)
{
	return quantity_total(report->result, quantity, &report->selection);
}

bool report_shows(const struct report *report, double value, double whole)
{
	return value != 0 && fabs(value) >= report->threshold * fabs(whole);
}

struct block *report_table(struct report *report, const char *heading, const struct column *columns,
			   size_t count)
{
	struct block *table = document_table(&report->document, BLOCK_TABLE, "rows", heading);

	table_columns(table, columns, count);
	return table;
}

void report_close_table(struct report *report, const struct block *table, const char *if_empty)
{
	bool empty = !table_row_count(table);

	if (empty && !(report->request->has_threshold && report->threshold > 0))
		document_say(&report->document, BLOCK_PARAGRAPH, "%s", if_empty);
	else if (report->threshold > 0)
		document_say(&report->document, BLOCK_NOTE,
			     "What is below %g %% is left out (--threshold).",
			     100 * report->threshold);
}

const char *report_heading(struct report *report, const char *words)
{
	if (report->formula)
		return document_format(&report->document, "%s: %s, by share of %s", words,
				       report->formula->definition.id, report->quantity.words);
	return document_format(&report->document, "%s: %s", words, report->quantity.words);
}

const char *report_vector_words(struct report *report, const struct frame *frame)
{
	if (frame->kind != FRAME_LOOP || (report->result->facts.is_profile && !frame->vector_bits))
		return NULL;
	return frame->vector_bits ? document_format(&report->document, "%u-bit", frame->vector_bits)
				  : "scalar";
}
