/* The rows of a tree view. Top-down, bottom-up and flat differ only in which row a cell goes to. */
#pragma once

#include "report/view.h"

typedef uint32_t row_id;

/* A function, perhaps with the loop or line in it that is meant. */
struct site {
	frame_id frame, place;
};

/* Row 0 is the parent of the top rows and is not shown. A parent comes before its children. */
struct row {
	row_id parent;
	uint32_t ranks; /* that add to it */
	struct site site;
	double self, total; /* without and with the rows below */
	double least, most; /* of the total, over those ranks */
};

struct rows {
	VECTOR(struct row) list;
	struct map ids;
	const double *also_shown_by; /* by row: another value that may reach the threshold */
	size_t rank_count;
	double *derived; /* by row: the report's formula for the total, or NULL */
};

void rows_init(struct rows *rows);
void rows_release(struct rows *rows);

/* Finds or adds. */
row_id rows_child(struct rows *rows, row_id parent, struct site site);

/* Adds a row for each function, and its loops below it. The caller frees the rows by node. */
row_id *rows_add_flat(struct rows *rows, const struct tree *tree);

/* Adds up the report's quantity. `row_of` is by node of the outline. */
void rows_sum(struct rows *rows, const struct report *report, const row_id *row_of);

/* If the report has a formula, sets `derived` and replaces each row's `self`. */
void rows_derive(struct rows *rows, const struct report *report, const row_id *row_of);

struct listed_row {
	row_id id;
	uint32_t depth;
};

typedef VECTOR(struct listed_row) row_order;

/* The rows that reach the threshold, each followed by its children, the largest first. */
row_order rows_in_order(const struct rows *rows, const struct report *report, size_t depth_limit);

/* Columns for the least, mean and most over ranks, and their values. */
void spread_columns(struct block *table, const struct report *report);
void spread_values(struct block *table, const struct report *report, const struct rows *rows,
		   const struct row *row);

/* A node's function, with the node as the place if it is a loop or line. */
struct site site_of(const struct tree *tree, node_id node);
