/* Runs side by side, by call path, and which of their differences are more than noise. */
#pragma once

#include "model/derived.h"
#include "model/outline.h"

enum scaling {
	SCALING_NONE,	/* values are per rank */
	SCALING_STRONG, /* the problem stays; values are per thread of the largest size */
	SCALING_WEAK,	/* it grows with the threads; values are per thread */
	SCALING_INFER,	/* one of these two, if the computing makes clear which */
};

/* Something that is summed by call path in one run. */
struct summand {
	struct quantity quantity;
	uint32_t operand; /* of the formula */
	double grain;	  /* a value's variance from sampling is the value times this */
	bool is_counter;
};

/* The caller fills the first part. */
struct compared_run {
	const char *name;
	const struct result *result;
	struct quantity quantity;	/* with a formula, its weight */
	struct derived_metrics derived; /* the comparison releases them */
	const struct formula *formula;	/* one of those, or NULL */
	struct selection selection;	/* the comparison narrows it, and releases it */
	size_t side; /* 0 before, 1 after; in a scaling study it follows the size */

	size_t ranks, threads; /* the most that worked at one time */
	double wall_seconds;
	VECTOR(struct summand) summands; /* the quantity, then each operand of the formula */
	double starved_share;		 /* of the run that some thread was kept from a core */
	uint32_t least_cores;
};

/* Repetitions of one setting. */
struct side {
	size_t run_count;
	const struct compared_run *first;
};

struct comparison {
	struct compared_run *runs;
	size_t run_count;
	enum scaling scaling;

	VECTOR(struct side) sides;
	struct result result; /* has the tree of all runs, and no cells */
	size_t row_size;      /* a row has a value for each summand and then each run */
	double *values;	      /* a row for each node, without callees */
	double *wholes;	      /* one row */
};

/* Needs the first three fields, and a run on each side. */
struct error *comparison_build(struct comparison *comparison, enum detail detail);
void comparison_release(struct comparison *comparison);

/* Laid out like `values`, and for the caller to free. `keys` is by node. */
double *comparison_with_callees(const struct comparison *comparison);
double *comparison_by_key(const struct comparison *comparison, const uint32_t *keys,
			  size_t key_count);

static inline const double *values_at(const struct comparison *comparison, const double *values,
				      size_t index)
{
	return values + index * comparison->row_size;
}

static inline size_t last_side(const struct comparison *comparison)
{
	return comparison->sides.count - 1;
}
