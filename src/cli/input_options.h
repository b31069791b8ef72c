/* The options and the operand that every verb which reads an INPUT has. */
#pragma once

#include "cli/verb.h"
#include "report/input.h"

enum {
	INPUT_JOBS,
	INPUT_SEARCH_PATH,
	INPUT_BINARY,
	INPUT_DERIVE,
	INPUT_METRIC_FILE,
	INPUT_TIME_CORRECT,
	INPUT_NO_TIME_CORRECT,
	INPUT_CLASSIC,
	INPUT_NO_CAUSES,
	INPUT_NO_CRITICAL_PATH,
	INPUT_CHECK,
};

/* These end a verb's table of options, in the order above. */
/* clang-format off */
#define INPUT_OPTION_ROWS \
	{ "jobs", 'j', "N", "analyse on N threads (default: one per core)" }, \
	{ "search-path", 0, "DIR", "also look there for binaries and sources" }, \
	{ "binary", 0, "FILE", "the program that a gmon.out belongs to" }, \
	{ "derive", 0, "NAME=FORMULA", "add a derived metric" }, \
	{ "metric-file", 0, "FILE", "add those in a text file or PerfSuite's XML" }, \
	{ "time-correct", 0, NULL, "always correct timestamps (default: if needed)" }, \
	{ "no-time-correct", 0, NULL, "never correct timestamps" }, \
	{ "classic", 0, NULL, "find only the kinds of wait that Scalasca has" }, \
	{ "no-causes", 0, NULL, "leave out the search for the causes of waits" }, \
	{ "no-critical-path", 0, NULL, "leave out the critical path" }, \
	{ "check", 0, NULL, "fail unless the result is consistent" }
/* clang-format on */

struct error *input_set_option(struct input_options *options, size_t index, const char *argument);

/*
 * Sets `*path`, which the caller frees, to the one operand or else the newest experiment here.
 * Returns 0, or an exit status once it has said what is wrong.
 */
int input_operand(const struct verb *verb, int count, char **operands, char **path);
