/* What to count in a run: the events, presets and formulas that the user asked for. */
#pragma once

#include "host/counter.h"
#include "host/formula.h"

/* All zero is empty. */
struct counter_plan {
	counter_list counters;
	struct definitions_given formulas;
	name_list presets;
	uint32_t timer_rate_hz; /* that CPUTIME@... asks for, or 0 */
};

/* Takes a list of events and presets with commas. */
struct error *plan_add_events(struct counter_plan *plan, const char *words);
struct error *plan_add_preset(struct counter_plan *plan, const char *name);

/* Takes PerfSuite's event list, or a file with an event on each line. */
struct error *plan_add_file(struct counter_plan *plan, const char *path);

/*
 * Resolves and tries every counter; `rate_hz` is as for counter_probe(). Fails for the first that
 * does not work, unless it is from a preset of which some other does. `left_out`, which the caller
 * frees, then names those that were dropped, or is NULL.
 */
struct error *plan_complete(struct counter_plan *plan, uint32_t rate_hz, char **left_out);

void plan_release(struct counter_plan *plan);

struct preset {
	const char *name, *meaning, *events;
};

/* Ends in a row without a name. */
extern const struct preset counter_presets[];

#define DEFAULT_PRESET "basic"
