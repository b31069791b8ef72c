/* The options that choose counters, which `run` and `stat` share. */
#pragma once

#include "cli/verb.h"
#include "launch/counting.h"

enum {
	COUNTER_EVENT,
	COUNTER_PRESET,
	COUNTER_EVENT_LIST,
	COUNTER_PER_GROUP,
	COUNTER_DERIVE,
	COUNTER_METRIC_FILE,
};

/* These end a verb's table of options, in the order above. */
/* clang-format off */
#define COUNTER_OPTION_ROWS \
	{ "event", 'e', "EVENT", "count this, as in cycles,PAPI_L2_TCM; see 'tarry info'" }, \
	{ "preset", 0, "NAME", "count what it takes for one of the presets below", counter_preset_name }, \
	{ "event-list", 0, "FILE", "count the events in a text file or PerfSuite's XML" }, \
	{ "per-group", 0, NULL, "do not multiplex: run once for each group of counters" }, \
	{ "derive", 0, "NAME=FORMULA", "add a derived metric" }, \
	{ "metric-file", 0, "FILE", "add those in a text file or PerfSuite's XML" }
/* clang-format on */

/* All zero is the default. */
struct counter_options {
	struct counter_plan plan;
	bool per_group;
	group_list groups;
};

struct error *counter_set_option(struct counter_options *options, size_t index,
				 const char *argument);

/*
 * Tries the counters out and forms the groups. `rate_hz` is as for counter_probe(). Unless `quiet`,
 * it says which events of a preset are left out.
 */
struct error *counter_options_complete(struct counter_options *options, uint32_t rate_hz,
				       bool quiet);

const char *counter_preset_name(size_t index);
void counter_print_presets(FILE *stream);

/* Says an error once for all ranks of a job, and returns `status`. */
int report_once_per_job(struct error *err, int status);
