/* Reading a filter file, outside the measured process. */
#pragma once

#include "base/error.h"
#include "filter/filter.h"

/* `path` may be a pipe. The error names the file and the line. */
struct error *filter_load(struct filter *filter, const char *path);
void filter_release(struct filter *filter);
