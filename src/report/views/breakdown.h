/* What the views of waits, their causes and the critical path share: sums, and whose they are. */
#pragma once

#include "model/tally.h"
#include "report/view.h"

/* What is known about one row beyond its sum. */
struct row_details {
	struct tally locations, partners;
	double count;
};

/* Rows by any key. */
struct breakdown {
	struct tally sums;
	VECTOR(struct row_details) details;
	struct map positions; /* key -> position in `details` */
};

struct row_details *breakdown_add(struct breakdown *breakdown, uint64_t key, location_id location,
				  double value);
/* NULL if nothing was added with that key. */
struct row_details *breakdown_find(const struct breakdown *breakdown, uint64_t key);
void breakdown_release(struct breakdown *breakdown);

/* Adds the share and the sum that start a row, or returns NULL if the row is not shown. */
const struct row_details *breakdown_start_row(const struct report *report, struct block *table,
					      const struct breakdown *breakdown,
					      const struct tally_entry *entry);

/* Adds a cell like "ranks 1-3". */
void table_crowd(struct report *report, struct block *table, const struct tally *locations);

/* Fails unless the report's metric is a kind of wait, or all of them. */
struct error *require_wait(const struct report *report);
bool is_wait_asked_for(const struct report *report, metric_id metric);

/* The words, then the seconds and their share of all time. */
const char *waiting_heading(struct report *report, const char *words, double seconds);
