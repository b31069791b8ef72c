/* The names of regions, parameters and metrics. Each exists once, for all threads and for ever. */
#pragma once

#include "runtime/signal/paths.h"

enum {
	NAME_SIZE_LIMIT = 1024 /* longer ones are cut */
};

struct tarry_name {
	struct tarry_name *next;
	uint64_t hash;
	struct path_name as_region, as_metric;
	bool is_excluded;
	atomic_bool was_misused;
	char text[];
};

/* NULL without memory. */
struct tarry_name *name_find(const char *text, size_t length, const char *file);

/* "NAME=VALUE", with the value as struct tarry_api takes it. */
struct tarry_name *name_with_value(const struct tarry_name *name, int type, const void *value,
				   size_t size);
