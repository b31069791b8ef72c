/* Reads traces in the Open Trace Format 2. */
#pragma once

#include <sys/stat.h>

#include "import/import.h"

/* An anchor file, or a directory that holds one. */
bool otf2_recognises(const char *path, const struct stat *status);

struct error *otf2_import(struct trace *trace, const char *path,
			  const struct import_options *options);
