/* The options that choose what a table shows, and its format. */
#pragma once

#include "cli/verb.h"
#include "report/report.h"

enum {
	REQUEST_METRIC,
	REQUEST_DETAIL,
	REQUEST_FORMAT,
	REQUEST_RANK,
	REQUEST_THREAD,
	REQUEST_SUBTREE,
	REQUEST_THRESHOLD,
	REQUEST_DEPTH,
	REQUEST_OPTION_COUNT
};

/* In the order above. */
/* clang-format off */
#define REQUEST_OPTION_ROWS \
	{ "metric", 'm', "ID", "what to count; report's metrics view lists the ids" }, \
	{ "detail", 'd', "LEVEL", "functions, loops or lines (text: loops)", detail_name }, \
	{ "format", 'f', "FORMAT", "text, tsv, csv, json or folded", format_name }, \
	{ "rank", 'r', "LIST", "only these ranks, like 0,2-5" }, \
	{ "thread", 't', "LIST", "only these threads of each rank" }, \
	{ "subtree", 's', "NAME", "only this function or loop and what it calls" }, \
	{ "threshold", 0, "PERCENT", "leave out rows below this share" }, \
	{ "depth", 0, "N", "show at most N levels of a tree" }
/* clang-format on */

struct error *request_set_option(struct request *request, size_t index, const char *argument);

/* Reads "5" or "5%" as the share 0.05; the error names the option. */
struct error *option_percentage(const char *name, const char *argument, double most, double *share);
