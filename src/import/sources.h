/* Keeps the source that reports show, so that a result needs no files beside it. */
#pragma once

#include "import/import.h"

/*
 * Fills `source_lines` with the lines that frames name, and those around them. A file that has
 * changed since `run_unix_ns` is left out, unless a search path leads to it.
 */
void keep_source_lines(struct result *result, uint64_t run_unix_ns,
		       const struct import_options *options);

/* Takes the text of the files that are gone or have changed from an earlier result of the run. */
void inherit_source_lines(struct result *result, const struct result *earlier);
