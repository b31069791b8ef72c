/* What changed between runs, or is lost as they grow. docs/comparing.md describes it. */
#pragma once

#include "analysis/compare/change.h"
#include "report/report.h"

struct diff_view;

struct diff_request {
	struct request shared; /* all but its view */
	const struct diff_view *view;
	bool needs_sums; /* as a page does, so a ratio is refused */
	bool has_limit;
	double limit; /* on the growth of the total, as a share */
};

struct error *diff_set_view(struct diff_request *request, const char *name);
/* As request_complete(). */
struct error *diff_complete(struct diff_request *request);

/* Fills in each run's quantity and selection, and builds the comparison. */
struct error *diff_compare(struct comparison *comparison, const struct diff_request *request);

/* The document borrows the comparison's tree and texts. */
void diff_describe(const struct comparison *comparison, const struct diff_request *request,
		   struct document *document);
struct error *diff_write(const struct comparison *comparison, const struct diff_request *request,
			 const struct output *output);

/* Whether the total grew by more than the limit, beyond noise. */
bool diff_exceeds_limit(const struct comparison *comparison, const struct diff_request *request);
/* Fails if a run was cut short, since it would pass any limit. */
struct error *diff_require_whole_runs(const struct comparison *comparison);

/* The name of each view and what it is for. NULL follows the last. */
const char *diff_view_name(size_t index);
const char *diff_view_help(size_t index);
