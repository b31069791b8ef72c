/* Telling a change from noise. docs/comparing.md explains the model. */
#pragma once

#include <math.h>

#include "analysis/compare/compare.h"

/* Means over the runs of the first side and of another. NAN where a formula has no value. */
struct change {
	double before, after;
	double noise; /* chance moves `after - before` this far once in 370 comparisons */
};

/* `by_run` is a row of values of the comparison, or a sum of rows. */
struct change change_of(const struct comparison *comparison, const double *by_run, size_t side);

/* The run's length if that is what the comparison is about, else the sum of all values. */
struct change change_of_total(const struct comparison *comparison, size_t side);
bool total_is_wall_time(const struct comparison *comparison);

/* The part of the total's noise that is due to other programs taking the cores. */
double disturbance_of(const struct comparison *comparison, size_t side);

double side_mean(const struct comparison *comparison, const double *by_run, size_t side);

static inline double change_amount(struct change change)
{
	return change.after - change.before;
}

static inline bool change_is_real(struct change change)
{
	return fabs(change_amount(change)) > change.noise;
}
