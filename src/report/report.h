/* Answers a question about a result. docs/reports.md describes the views and formats. */
#pragma once

#include "model/outline.h"
#include "model/ranges.h"
#include "report/formats.h"

struct view;
struct format;

/* All zero asks for the summary as text. Whatever is not given has the view's default. */
struct request {
	const struct view *view;
	const struct format *format;
	const char *metric;
	const char *subtree; /* a frame's name, with or without scopes and parameters, or a glob */
	range_list ranks, threads;
	bool has_detail, has_threshold;
	enum detail detail;
	double threshold; /* rows below this share of the whole are left out */
	size_t depth;	  /* the most levels that a tree shows */
};

void request_release(struct request *request);

/* These refuse an unknown word with a message that lists the known ones. */
struct error *request_set_view(struct request *request, const char *name);
struct error *request_set_format(struct request *request, const char *name);
struct error *request_set_detail(struct request *request, const char *name);

/* Chooses the view and format if they were not given. Fails if the choices do not go together. */
struct error *request_complete(struct request *request);

/* Needs a completed request. If the result lacks what that names, it fails and writes nothing. */
struct error *report_write(const struct result *result, const struct request *request,
			   const struct output *destination);

/* The name of each detail. NULL follows the last. */
const char *detail_name(size_t index);

/* The name of each view and what it is for, and each format. NULL follows the last. */
const char *view_name(size_t index);
const char *view_help(size_t index);
const char *format_name(size_t index);
