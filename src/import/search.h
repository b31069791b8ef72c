/* Looking for a file that has moved. */
#pragma once

#include "import/import.h"

/*
 * Offers `accept` each existing file that `path` may have become, until it takes one: under every
 * search path the whole of `path`, then ever shorter tails of it. Returns whether it took one.
 */
bool search_for(const char *path, const struct import_options *options,
		bool (*accept)(void *context, const char *candidate), void *context);
