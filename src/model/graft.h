/* Copying rows from one result to another, whose ids differ. */
#pragma once

#include "model/tables.h"

/* The arrays are by id in `from`. */
struct graft {
	struct result *into;
	const struct result *from;
	frame_id *frames;
	node_id *nodes;
	metric_id *metrics;
	location_id *locations;
};

/* Adds the call paths and metrics of `from`. `into` must have each of its ranks and threads. */
void graft_init(struct graft *graft, struct result *into, const struct result *from);
void graft_release(struct graft *graft);

/* Gives a copy of a row of `from` the ids that it has in `into`. */
void graft_row(const struct graft *graft, const struct result_table *table, void *row);

/* The table whose rows are at this member of struct result. */
#define RESULT_TABLE(member) result_table_at(offsetof(struct result, member))
const struct result_table *result_table_at(size_t offset);
