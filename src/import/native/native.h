/* Reads tarry's own experiments. */
#pragma once

#include <sys/stat.h>

#include "import/import.h"

bool native_recognises(const char *path, const struct stat *status);

struct error *native_import(struct trace *trace, const char *directory,
			    const struct import_options *options);
