/*
 * Derived metrics of a result. A ratio cannot be summed, so they have no cells: whoever shows one
 * sums each operand into its rows, and the formula is applied to each row.
 */
#pragma once

#include "host/formula.h"
#include "model/quantity.h"

/* The user's own and those of the table that the result has the operands for. */
struct derived_metrics {
	formula_list
		list; /* an operand is an index for quantity_at(), or one past them: wall_time */
};

/* The error is for the first of the user's that is left out. The others can still be used. */
struct error *derived_open(struct derived_metrics *derived, const struct result *result);
void derived_release(struct derived_metrics *derived);

/* NULL if there is none of that id. */
const struct formula *derived_find(const struct derived_metrics *derived, const char *id);

/* The quantity to sum for an operand. */
struct quantity derived_operand(const struct result *result, uint32_t operand);

/* Whether the formula only gives a quantity another name. */
bool derived_is_alias(const struct formula *formula);

/* What rows are best ranked by: the last operand that is no time, such as the cycles in ipc. */
struct quantity derived_weight(const struct result *result, const struct formula *formula);

struct derived_rows {
	size_t count;
	/* Returns a quantity's sum in each row, for the caller to free. */
	double *(*sum)(const struct derived_rows *rows, struct quantity quantity);
	const void *context;
	double wall_share; /* wall_time over time: 1 if each row is of one thread */
};

/* By row, with NAN where there is no value. The caller frees them. */
double *derived_evaluate(const struct result *result, const struct formula *formula,
			 const struct derived_rows *rows);

/* That share for rows which sum over the selected threads. */
double derived_wall_share(const struct result *result, const struct selection *selection);

double derived_total(const struct result *result, const struct formula *formula,
		     const struct selection *selection);
double *derived_by_location(const struct result *result, const struct formula *formula,
			    const struct selection *selection);

/*
 * Turns each of the user's formulas whose values add up, such as `page-faults * 4096`, into a
 * metric with cells, for whoever works on sums alone. The result is sealed before and after.
 */
void derived_store_sums(struct result *result);
