/* PerfSuite's XML. docs/perfsuite.md says what is read. */
#pragma once

#include "import/import.h"

/* Takes a report, or a list of them from import/perfsuite_inputs.h. */
struct error *perfsuite_import(struct result *result, const char *path,
			       const struct import_options *options);

/* These print an event list and metric definitions as the text that tarry's own files have. */
struct error *perfsuite_print_events(const char *path, FILE *stream);
struct error *perfsuite_print_metrics(const char *path, FILE *stream);
