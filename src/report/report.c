#include "model/crowd.h"
#include "report/choose.h"
#include "report/derive.h"
#include "report/views/trust.h"

enum {
	FILE_WIDTH = 100
};

/* The summary may pass through a launcher to a terminal. Other views go to files and pagers. */
static struct output output_for(const struct view *view, const struct output *given)
{
	struct output output = *given;

	if (output.screen.unknown && view->build != view_summary)
		output.screen.width = FILE_WIDTH;
	return output;
}

void report_release(struct report *report)
{
	document_release(&report->document);
	derived_release(&report->derived);
	outline_release(&report->outline);
	selection_release(&report->selection);
}

static struct error *choose(struct report *report)
{
	const struct request *request = report->request;
	const struct view *view = request->view;
	const struct result *result = report->result;

	struct error *unbound = derived_open(&report->derived, result);
	if (unbound)
		vector_push(&report->document.warnings,
			    document_format(&report->document, "%s", error_message(unbound)));
	error_free(unbound);
	if (request->metric)
		TRY(derive_choose(report, request->metric));
	else
		report->quantity = default_quantity(result, view->metric ? view->metric : "time");
	if (request->metric && !unit_adds_up(report->quantity.unit) && view->build != view_cells)
		return error_new("%s cannot be added up: --view cells lists its values",
				 report->quantity.id);
	if (report->formula && !view->derives)
		return error_new("the %s view has nothing to derive %s from", view->name,
				 request->metric);
	TRY(choose_selection(result, request, &report->selection));
	/* Tables for scripts must add up to the whole result. */
	if (!request->threads.count && !view->lists_paths &&
	    (report->for_people || view->build == view_summary))
		report->dormant_threads = deselect_dormant_threads(result, &report->selection);
	return NULL;
}

struct error *report_build(struct report *report)
{
	const struct request *request = report->request;
	const struct view *view = request->view;
	enum detail usual_detail =
		report->for_people || view->build == view_summary ? DETAIL_LOOPS : DETAIL_FUNCTIONS;

	TRY(choose(report));
	if (request->has_threshold || report->for_people)
		report->threshold = request->has_threshold ? request->threshold : view->threshold;
	report->detail = request->has_detail ? request->detail : usual_detail;
	outline_build(&report->outline, &report->result->tree, report->detail,
		      view->lists_paths ? NAMESAKES_MERGED : NAMESAKES_APART);
	report->document.tree = &report->outline.tree;

	trust_open(report);
	TRY(view->build(report));
	trust_close(report);
	return NULL;
}

struct error *format_write(const struct format *format, const struct document *document,
			   const struct output *output)
{
	if (!format->for_people)
		vector_each(warning, &document->warnings)
			say("%s", *warning);
	format->write(document, output);
	if (fflush(output->stream) || ferror(output->stream))
		return error_errno("cannot write the report");
	return NULL;
}

struct error *report_write(const struct result *result, const struct request *request,
			   const struct output *destination)
{
	const struct output output = output_for(request->view, destination);
	scoped(report_release) struct report report = { result, request,
							.for_people = request->format->for_people,
							.width = output.screen.width };

	TRY(report_build(&report));
	return format_write(request->format, &report.document, &output);
}
