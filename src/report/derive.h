/* Derived metrics in the views. The report's quantity is then their weight, which ranks the rows.
 */
#pragma once

#include "report/view.h"

/* Sets the report's quantity, and its formula if `id` is a derived metric. */
struct error *derive_choose(struct report *report, const char *id);

/* Turns a quantity's sums by node of the outline into sums by row, for the caller to free. */
typedef double *row_summer(const double *by_node, const void *context);

/*
 * The report's formula in each of `count` rows, or NULL if it has none. Without `sum` the rows are
 * the nodes. The caller frees them.
 */
double *derive_rows(const struct report *report, size_t count, row_summer *sum,
		    const void *context);

/* The same for rows that are made from sums by node of the full tree. */
double *derive_full_rows(const struct report *report, size_t count, row_summer *sum,
			 const void *context);

/* The report's formula, or else its quantity. NAN where that was not counted. */
double *report_by_location(const struct report *report);

/* Adds a row of the cells view for each call path and thread in which the formula has a value. */
void derive_cells(struct report *report, struct block *table, const struct formula *formula);

/* Adds the totals of counters and derived metrics, unless there are none. */
struct block *add_counters_table(struct report *report, const char *key);
