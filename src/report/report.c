#include "report/choose.h"
#include "report/view.h"

static void report_release(struct report *report)
{
	document_release(&report->document);
	outline_release(&report->outline);
	selection_release(&report->selection);
}

static struct error *prepare(struct report *report)
{
	const struct request *request = report->request;
	const struct view *view = request->view;
	const struct result *result = report->result;

	report->for_people = request->format->for_people;
	report->detail = report->for_people ? DETAIL_LOOPS : DETAIL_FUNCTIONS;
	if (request->has_detail)
		report->detail = request->detail;
	if (request->has_threshold || report->for_people)
		report->threshold = request->has_threshold ? request->threshold : view->threshold;
	if (request->metric)
		TRY(choose_quantity(result, request->metric, &report->quantity));
	else
		report->quantity = default_quantity(result, view->metric ? view->metric : "time");
	TRY(choose_selection(result, request, &report->selection));

	bool lists_paths = view->build == view_cells || view->build == view_paths;
	outline_build(&report->outline, &result->tree, report->detail,
		      lists_paths ? NAMESAKES_MERGED : NAMESAKES_APART);
	report->document.tree = &report->outline.tree;
	return NULL;
}

struct error *report_write(const struct result *result, const struct request *request,
			   const struct output *output)
{
	scoped(report_release) struct report report = { result, request };

	TRY(prepare(&report));
	TRY(request->view->build(&report));
	vector_each(warning, &result->warnings)
		say("%s", tree_text(&result->tree, *warning));
	request->format->write(&report.document, output);
	if (fflush(output->stream) || ferror(output->stream))
		return error_errno("cannot write the report");
	return NULL;
}
