#include <string.h>

#include "report/suggest.h"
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

/* Looks through a table whose rows start with a name. */
static struct error *find_row(const char *what, const char *name, const void *rows, size_t count,
			      size_t row_size, size_t *index)
{
	scoped(vector_release) name_list names = { 0 };

	for (*index = 0; *index < count; ++*index) {
		const char *known = *(const char *const *)((const char *)rows + *index * row_size);
		if (strcmp(known, name) == 0)
			return NULL;
		vector_push(&names, known);
	}
	return error_unknown(what, name, &names, true);
}

#define FIND_ROW(what, name, rows, index) \
	find_row(what, name, rows, COUNT_OF(rows), sizeof *(rows), index)

struct error *request_set_view(struct request *request, const char *name)
{
	size_t index;

	TRY(FIND_ROW("view", name, views, &index));
	request->view = &views[index];
	return NULL;
}

struct error *request_set_format(struct request *request, const char *name)
{
	size_t index;

	TRY(FIND_ROW("format", name, formats, &index));
	request->format = &formats[index];
	return NULL;
}

struct error *request_set_detail(struct request *request, const char *name)
{
	size_t index;

	TRY(FIND_ROW("detail", name, details, &index));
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
