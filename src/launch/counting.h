/* What `tarry run` and `tarry stat` both do with a plan of counters. */
#pragma once

#include "format/file_writer.h"
#include "host/plan.h"

/* The counters of one run of the program. */
struct counter_group {
	counter_list counters; /* borrowed */
	const struct definitions_given *formulas;
};

typedef VECTOR(struct counter_group) group_list;

/* One group, or with `per_group` as many as it takes for no counter to take turns. */
struct error *groups_make(group_list *groups, const struct counter_plan *plan, bool per_group);

/*
 * Runs `pass` for each group: here if there is one, and else each in a process of its own, with
 * -1, -2... after `directory` unless that is NULL. Stops at the first that fails, and returns the
 * status to exit with.
 */
int groups_run(const group_list *groups, const char *directory,
	       int (*pass)(const struct counter_group *group, const char *directory, void *context),
	       void *context);

/* Writes the definitions into the collector's stream. */
void group_record(const struct counter_group *group, struct stream_writer *stream);
