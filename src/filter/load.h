/* Reading a filter file, outside the measured process. */
#pragma once

#include "base/error.h"
#include "filter/filter.h"

/* `path` may be a pipe. The error names the file and the line. */
struct error *filter_load(struct filter *filter, const char *path);
void filter_release(struct filter *filter);

/* A source's path as file rules see it: without ".", ".." and doubled slashes. Free it. */
char *path_for_filters(const char *path);
