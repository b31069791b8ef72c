/* Helping someone who asked for a name that does not exist. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

typedef VECTOR(const char *) name_list;

/*
 * "unknown WHAT 'word'", then the nearest of the names if any is near, and, if `list_all`, all
 * of them.
 */
struct error *error_unknown(const char *what, const char *word, const name_list *names,
			    bool list_all);

/* Finds `name` in a list that ends in NULL, or fails as above. */
struct error *find_name(const char *what, const char *name, const char *(*name_at)(size_t),
			size_t *index);
