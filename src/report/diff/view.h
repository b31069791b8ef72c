/* What the views of a comparison are given. Like those of a result, they only fill a document. */
#pragma once

#include "report/diff/diff.h"

struct diff {
	const struct comparison *comparison;
	const struct diff_request *request;
	const char *id, *words; /* of the metric */
	enum column_kind kind;
	bool is_time;
	bool is_ratio; /* a formula that does not add up: `whole` is then of its weight */
	double whole;  /* the larger side's sum of all values */
	double threshold;
	bool for_people;
	struct document *document;
};

struct diff_view {
	const char *name, *help;
	void (*build)(const struct diff *diff);
};

void diff_summary(const struct diff *diff);
void diff_flat(const struct diff *diff);
void diff_top_down(const struct diff *diff);
void diff_paths(const struct diff *diff);

/* The title and the change of the total; and at the end, how far to trust it all. */
void diff_open(const struct diff *diff);
void diff_close(const struct diff *diff);

/* Like "4 ranks" or "2 ranks, 16 threads". */
const char *diff_size_words(const struct diff *diff, size_t side);

static inline const char *diff_amount(const struct diff *diff, double value)
{
	if (isnan(value))
		return "none";
	return document_format(diff->document, "%s",
			       value ? number_text(diff->kind, value).text : "0");
}
