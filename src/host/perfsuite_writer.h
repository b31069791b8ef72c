/* The parts of PerfSuite's reports that the counting library and `tarry export` both write. */
#pragma once

#include <stdio.h>

#include "base/macros.h"

#define PERFSUITE_PROLOG "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"

struct perfsuite_execution {
	const char *host, *command, *annotation; /* the last may be NULL */
	uint64_t start_unix_ns;
	uint32_t pid, thread;
	double wall_seconds, user_seconds, system_seconds;
	double clock_mhz; /* 0 if it is not known */
};

void perfsuite_write_execution(FILE *stream, const struct perfsuite_execution *execution);

struct perfsuite_count {
	const char *name;
	double count;
	double coverage; /* 0 if it was not counted, and is left out */
};

/* A whole <hwpcreport>. */
void perfsuite_write_counts(FILE *stream, const struct perfsuite_execution *execution,
			    const struct perfsuite_count *counts, size_t count);

/* Writes `before`, then `text` as it may stand in an element or attribute, then `after`. */
void xml_put(FILE *stream, const char *before, const char *text, const char *after);
