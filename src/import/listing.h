/* Warnings that list what they apply to, so that one sentence covers a cause. */
#pragma once

#include "model/result.h"

/* All zero is empty. */
struct name_list {
	char *shown;
	size_t count;
};

void name_list_add(struct name_list *list, const char *name);
void name_list_release(struct name_list *list);

/* Warns "CAUSE: a, b, c, d and 12 more." unless the list is empty. */
void warn_of_names(struct result *result, const struct name_list *list, const char *cause);

/* In any order, with repeats. */
typedef VECTOR(uint32_t) rank_list;

/* Warns "CAUSE: ranks 0-5, 9." unless the list is empty. */
void warn_of_ranks(struct result *result, rank_list *list, const char *cause);

/* Warns of the ranks that have no location, and marks the run as incomplete if there are any. */
void warn_of_absent_ranks(struct result *result);
