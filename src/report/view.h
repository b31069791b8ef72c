/* What views are given, and the table of them. A view only fills a document. */
#pragma once

#include "model/derived.h"
#include "report/report.h"

struct report {
	const struct result *result;
	const struct request *request;
	struct selection selection;
	size_t dormant_threads; /* that the selection leaves out */
	struct quantity quantity;
	const struct formula
		*formula; /* if not NULL, rows show this and are ranked by the quantity */
	struct derived_metrics derived;
	struct outline outline; /* the document's paths are nodes of this */
	enum detail detail;
	double threshold;
	bool for_people;
	bool on_page;	/* which, unlike a screen, has room for everything and draws the records */
	unsigned width; /* of the screen */
	const char *further_views; /* to suggest at the end, or NULL */
	struct document document;
};

struct view {
	const char *name, *help;
	const char *metric; /* the default; NULL if the view takes no --metric */
	double threshold;   /* the default for people */
	bool lists_paths;   /* as they are, by name, with every thread */
	bool derives;	    /* it can show a derived metric */
	struct error *(*build)(struct report *report);
};

struct format {
	const char *name;
	void (*write)(const struct document *document, const struct output *output);
	const char *default_view;
	bool for_people;
};

/* Scripts get the warnings on standard error. */
struct error *format_write(const struct format *format, const struct document *document,
			   const struct output *output);

#define VIEW(function, ...) struct error *function(struct report *report);
#include "report/views.def"
#undef VIEW

/* Fills the document. Set `result`, `request`, `for_people` and `width` first. */
struct error *report_build(struct report *report);
void report_release(struct report *report);

/* Sums over the selection: by node of the outline with callees left out, and in all. */
double *report_sums(const struct report *report, struct quantity quantity);
double report_total(const struct report *report, struct quantity quantity);

/* Whether `value` is not zero and reaches the threshold. */
bool report_shows(const struct report *report, double value, double whole);

/* Adds a view's main table. Ends with report_close_table(). */
struct block *report_table(struct report *report, const char *heading, const struct column *columns,
			   size_t count);

/* What to say in place of "there is none" if the input is a profile. */
#define NEEDS_EVENTS(what) "This profile does not show " what ": measure with 'tarry run'."

/* Says `if_empty` if the table has no rows, and else what the threshold hid. */
void report_close_table(struct report *report, const struct block *table, const char *if_empty);

/* The words, then those of the quantity, like "Top-down: CPU time". */
const char *report_heading(struct report *report, const char *words);

/* "scalar", "256-bit", or NULL if the frame is no loop. */
const char *report_vector_words(struct report *report, const struct frame *frame);

/* A column of the report's quantity. */
static inline struct column quantity_column(const struct report *report, const char *key,
					    enum audience audience)
{
	return (struct column){ key, NULL,
				report->formula ? COLUMN_REAL
						: column_kind_of(report->quantity.unit),
				audience };
}

static inline bool report_has_rank(const struct report *report, uint32_t rank)
{
	return !report->request->ranks.count || ranges_contain(&report->request->ranks, rank);
}

static inline node_id report_node(const struct report *report, node_id full_node)
{
	return report->outline.node_of[full_node];
}

static inline const struct frame *report_frame(const struct report *report, frame_id frame)
{
	return &report->result->tree.frames.items[frame];
}

static inline const char *report_text(const struct report *report, string_id text)
{
	return tree_text(&report->result->tree, text);
}

/* NULL for frame 0. */
static inline const char *report_name(const struct report *report, frame_id frame)
{
	return frame ? report_text(report, report_frame(report, frame)->name) : NULL;
}

static inline double share_of(double part, double whole)
{
	return whole != 0 ? part / whole : NAN;
}
