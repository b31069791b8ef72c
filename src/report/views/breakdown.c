#include "report/views/breakdown.h"

#include "model/crowd.h"

struct row_details *breakdown_add(struct breakdown *breakdown, uint64_t key, location_id location,
				  double value)
{
	size_t position = tally_add(&breakdown->sums, key, value);

	*map_slot(&breakdown->positions, 0, key) = position;
	vector_extend(&breakdown->details, position + 1);
	tally_add(&breakdown->details.items[position].locations, location, value);
	return &breakdown->details.items[position];
}

struct row_details *breakdown_find(const struct breakdown *breakdown, uint64_t key)
{
	const uint64_t *position = map_find(&breakdown->positions, 0, key);

	return position ? &breakdown->details.items[*position] : NULL;
}

void breakdown_release(struct breakdown *breakdown)
{
	vector_each(details, &breakdown->details) {
		tally_release(&details->locations);
		tally_release(&details->partners);
	}
	tally_release(&breakdown->sums);
	vector_release(&breakdown->details);
	map_release(&breakdown->positions);
}

const struct row_details *breakdown_start_row(const struct report *report, struct block *table,
					      const struct breakdown *breakdown,
					      const struct tally_entry *entry)
{
	if (!report_shows(report, entry->sum, breakdown->sums.total))
		return NULL;
	table_number(table, share_of(entry->sum, breakdown->sums.total));
	table_number(table, entry->sum);
	return breakdown_find(breakdown, entry->key);
}

void table_crowd(struct report *report, struct block *table, const struct tally *locations)
{
	table_text(table, document_keep(&report->document, crowd_words(report->result, locations)));
}

struct error *require_wait(const struct report *report)
{
	if (report->quantity.unit == UNIT_WAIT)
		return NULL;
	return error_new("the %s view needs a kind of wait as its metric, and '%s' is none",
			 report->request->view->name, report->quantity.id);
}

bool is_wait_asked_for(const struct report *report, metric_id metric)
{
	return report->quantity.metric == METRIC_NONE || report->quantity.metric == metric;
}

const char *waiting_heading(struct report *report, const char *words, double seconds)
{
	double time = report_total(report, quantity_of_metric(report->result, METRIC_TIME));

	if (seconds == 0 && report->result->facts.is_profile)
		return words;
	return document_format(&report->document, "%s: %s, %s of all time", words,
			       seconds_text(seconds).text,
			       percent_text(time > 0 ? seconds / time : 0).text);
}
