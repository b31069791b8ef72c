/* Writes an input in another tool's format. docs/exporting.md describes each. */
#pragma once

#include "model/outline.h"
#include "report/input.h"

struct export_request {
	size_t format; /* its index, as export_format_name() takes it */
	const char *output;
	const char *metric; /* NULL for the format's default */
	enum detail detail;
	bool force; /* replace a file that is not of this format */
	struct input_options input;
};

/* Each format's name and what it is for. NULL follows the last name. */
const char *export_format_name(size_t index);
const char *export_format_help(size_t index);

/* Fails if the options do not go together. */
struct error *export_check(const struct export_request *request);

/* The output appears whole or not at all. */
struct error *export_input(const char *input, const struct export_request *request);
