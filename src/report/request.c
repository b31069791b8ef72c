#include <string.h>

#include "base/suggest.h"
#include "report/view.h"

static const struct view views[] = {
#define VIEW(function, ...) { __VA_ARGS__, .build = function },
#include "report/views.def"
#undef VIEW
};

static const struct format formats[] = {
	{ "text", write_text, "summary", .for_people = true },
	{ "json", write_json, "summary" },
	{ "tsv", write_tsv, "cells" },
	{ "csv", write_csv, "cells" },
	{ "folded", write_folded, "paths" },
};

static const char *const details[] = {
	[DETAIL_FUNCTIONS] = "functions", [DETAIL_LOOPS] = "loops", [DETAIL_LINES] = "lines"
};

const char *detail_name(size_t index)
{
	return index < COUNT_OF(details) ? details[index] : NULL;
}

struct error *request_set_view(struct request *request, const char *name)
{
	size_t index;

	TRY(find_name("view", name, view_name, &index));
	request->view = &views[index];
	return NULL;
}

struct error *request_set_format(struct request *request, const char *name)
{
	size_t index;

	TRY(find_name("format", name, format_name, &index));
	request->format = &formats[index];
	return NULL;
}

struct error *request_set_detail(struct request *request, const char *name)
{
	size_t index;

	TRY(find_name("detail", name, detail_name, &index));
	request->detail = index;
	request->has_detail = true;
	return NULL;
}

struct error *request_complete(struct request *request)
{
	if (!request->format)
		request->format = &formats[0];
	/* The summary is about no single metric, so asking for one asks where it is. */
	if (!request->view)
		TRY(request_set_view(request, request->format->for_people && request->metric
						      ? "flat"
						      : request->format->default_view));
	if (request->format->write == write_folded && request->view->build != view_paths)
		return error_new("--format folded lists call paths and takes no --view");
	if (request->metric && !request->view->metric)
		return error_new("the %s view takes no --metric", request->view->name);
	return NULL;
}

void request_release(struct request *request)
{
	vector_release(&request->ranks);
	vector_release(&request->threads);
}

const char *view_name(size_t index)
{
	return index < COUNT_OF(views) ? views[index].name : NULL;
}

const char *view_help(size_t index)
{
	return index < COUNT_OF(views) ? views[index].help : NULL;
}

const char *format_name(size_t index)
{
	return index < COUNT_OF(formats) ? formats[index].name : NULL;
}
