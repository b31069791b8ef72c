/* What views are given, and the table of them. A view only fills a document. */
#pragma once

#include "model/quantity.h"
#include "report/report.h"

struct report {
	const struct result *result;
	const struct request *request;
	struct selection selection;
	struct quantity quantity;
	struct outline outline; /* the document's paths are nodes of this */
	enum detail detail;
	double threshold;
	bool for_people;
	struct document document;
};

struct view {
	const char *name, *help;
	struct error *(*build)(struct report *report);
	const char *metric; /* the default; NULL if the view takes no --metric */
	double threshold;   /* the default for people */
	bool needs_lines;
};

struct format {
	const char *name;
	void (*write)(const struct document *document, const struct output *output);
	const char *default_view;
	bool for_people;
};

#define VIEW(function, ...) struct error *function(struct report *report);
#include "report/views.def"
#undef VIEW

/* Sums by node of the outline, callees left out. The caller frees them. */
double *report_sums(const struct report *report, struct quantity quantity);

/* A column of the report's quantity. */
static inline struct column quantity_column(const struct report *report, const char *key,
					    enum audience audience)
{
	return (struct column){ key, NULL, column_kind_of(report->quantity.unit), audience };
}

static inline node_id report_node(const struct report *report, node_id full_node)
{
	return report->outline.node_of[full_node];
}
