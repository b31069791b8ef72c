/* `tarry run`: start a program with the runtime preloaded, and collect what it records. */
#pragma once

#include "base/macros.h"
#include "filter/filter.h"

enum {
	EXIT_OWN_FAILURE = 125,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127
};
enum {
	DEFAULT_RATE_HZ = 250,
	HIGHEST_RATE_HZ = 10000
};

struct counter_group;

enum hang_ending {
	END_NEVER,
	END_ON_DEADLOCK,
	END_ON_HANG
};

/* For instrumented programs. */
struct region_options {
	struct filter filter;
	bool traces, never_throttles;
};

struct launch_options {
	const struct counter_group *counters;
	const char *directory; /* NULL for a new name */
	uint32_t rate_hz;
	uint32_t trace_budget_mib; /* for each collector; 0 for the default */
	struct region_options regions;
	bool quiet;
	uint64_t hang_after_ns; /* 0 if hangs are not watched for */
	enum hang_ending hang_ending;
};

/* Returns the status to exit with. If the program died of a signal, this process dies of it too. */
int launch(const struct launch_options *options, char **command);
