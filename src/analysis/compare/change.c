#include "analysis/compare/change.h"

#define DEVIATIONS 3
/* What single runs cannot show: how much a whole run varies, as a share and at least. */
#define ASSUMED_SHARE 0.01
#define ASSUMED_SECONDS 0.003
/* Sums of the same numbers in another order differ by less than this share. */
#define ROUNDING 1e-9
/* The share by which an operand is moved to find a formula's slope. */
#define NUDGE 1e-6

double side_mean(const struct comparison *comparison, const double *by_run, size_t side)
{
	double sum = 0;

	for (size_t i = 0; i < comparison->run_count; i++)
		sum += comparison->runs[i].side == side ? by_run[i] : 0;
	return sum / comparison->sides.items[side].run_count;
}

/* Samples share out time and a counter's events, but the sum is measured. */
static bool whole_is_measured(const struct compared_run *run, const struct summand *summand)
{
	return !run->selection.nodes &&
	       (summand->is_counter || summand->quantity.metric == METRIC_TIME ||
		summand->quantity.metric == METRIC_CPU_TIME);
}

/* Binomial if the whole is known, else Poisson. */
static double sampling_variance(const struct compared_run *run, const struct summand *summand,
				double value, double whole)
{
	double rest =
		whole_is_measured(run, summand) && whole ? MAX(1 - fabs(value / whole), 0) : 1;

	return fabs(value) * summand->grain * rest;
}

/* A value in time varies as if it were a random part of the whole run. */
static double assumed_variance(const struct summand *summand, double value, double whole)
{
	if (!unit_is_time(summand->quantity.unit))
		return summand->grain || summand->is_counter
			       ? ASSUMED_SHARE * ASSUMED_SHARE * fabs(value * whole)
			       : 0;
	if (!whole)
		return 0;
	return (pow(ASSUMED_SHARE * whole, 2) + pow(ASSUMED_SECONDS, 2)) * fabs(value / whole);
}

/* Of one run's value. */
struct scatter {
	double mean, sampling_variance, squares; /* of the differences from the mean */
	double assumed_variance;
	size_t runs;
};

static struct scatter scatter_of(const struct comparison *comparison, const double *by_run,
				 const double *wholes, size_t side)
{
	struct scatter scatter = { side_mean(comparison, by_run, side),
				   .runs = comparison->sides.items[side].run_count };

	for (size_t i = 0; i < comparison->run_count; i++) {
		const struct compared_run *run = &comparison->runs[i];
		if (run->side != side)
			continue;
		scatter.squares += (by_run[i] - scatter.mean) * (by_run[i] - scatter.mean);
		scatter.sampling_variance +=
			sampling_variance(run, run->summands.items, by_run[i], wholes[i]) /
			scatter.runs;
	}
	scatter.assumed_variance = assumed_variance(comparison->runs->summands.items, scatter.mean,
						    side_mean(comparison, wholes, side));
	return scatter;
}

/* How much wider Student's 95 % interval is than the normal one, to within 2 %. */
static double widening(size_t degrees)
{
	return degrees == 2 ? 2.2 : 1 + 1.24 / (degrees - 1.0);
}

/* One run's formula in a row. It varies by as much as each operand's own error moves it. */
static struct scatter scatter_in_run(const struct comparison *comparison, const double *row,
				     size_t index)
{
	const struct compared_run *run = &comparison->runs[index];
	const struct summand *summands = run->summands.items;
	scoped(free_pointer) double *operands =
		allocate(quantity_count(run->result) + 1, sizeof *operands);

	for (size_t i = 1; i < run->summands.count; i++)
		operands[summands[i].operand] = row[i * comparison->run_count + index];

	struct scatter scatter = { formula_value(run->formula, operands), .runs = 1 };
	for (size_t i = 1; i < run->summands.count; i++) {
		double *operand = &operands[summands[i].operand], value = *operand;
		double whole = comparison->wholes[i * comparison->run_count + index];
		if (!value)
			continue;
		*operand = value * (1 + NUDGE);
		double slope =
			(formula_value(run->formula, operands) - scatter.mean) / (value * NUDGE);
		*operand = value;
		scatter.sampling_variance +=
			slope * slope * sampling_variance(run, &summands[i], value, whole);
		scatter.assumed_variance +=
			slope * slope * assumed_variance(&summands[i], value, whole);
	}
	return scatter;
}

/* The mean is NAN if a run of the side has no value. */
static struct scatter scatter_of_formula(const struct comparison *comparison, const double *row,
					 size_t side)
{
	struct scatter all = { 0 };

	for (size_t i = 0; i < comparison->run_count; i++) {
		if (comparison->runs[i].side != side)
			continue;
		struct scatter one = scatter_in_run(comparison, row, i);
		double count = comparison->sides.items[side].run_count, step = one.mean - all.mean;
		all.mean += step / ++all.runs;
		all.squares += step * (one.mean - all.mean);
		all.sampling_variance += one.sampling_variance / count;
		all.assumed_variance += one.assumed_variance / count;
	}
	return all;
}

static struct change estimate(const struct comparison *comparison, const double *by_run,
			      const double *wholes, size_t side)
{
	bool derives = comparison->runs->formula;
	struct scatter a = derives ? scatter_of_formula(comparison, by_run, 0)
				   : scatter_of(comparison, by_run, wholes, 0);
	struct scatter b = derives ? scatter_of_formula(comparison, by_run, side)
				   : scatter_of(comparison, by_run, wholes, side);
	double variance = a.sampling_variance / a.runs + b.sampling_variance / b.runs;
	size_t degrees = a.runs + b.runs - 2;

	/* The assumption below counts as one more repetition, or a single one would hide all. */
	if (degrees) {
		double seen =
			(a.squares + b.squares) / (degrees + 1) * (1.0 / a.runs + 1.0 / b.runs);
		variance += MAX(seen - variance, 0) * pow(widening(degrees + 1), 2);
	}
	/* A few runs can agree by luck, so the assumption fades only as more of them come. */
	variance += (a.assumed_variance + b.assumed_variance) / (1 + degrees * degrees);
	if (isnan(a.mean + b.mean))
		return (struct change){ a.mean, b.mean, NAN };
	return (struct change){ a.mean, b.mean,
				MAX(DEVIATIONS * sqrt(variance), ROUNDING * fabs(a.mean)) };
}

struct change change_of(const struct comparison *comparison, const double *by_run, size_t side)
{
	return estimate(comparison, by_run, comparison->wholes, side);
}

bool total_is_wall_time(const struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->run_count; i++)
		if (!comparison->runs[i].wall_seconds)
			return false;
	return !comparison->scaling && !comparison->runs->formula &&
	       comparison->runs->quantity.metric == METRIC_TIME &&
	       !comparison->runs->selection.nodes;
}

/* A program that starts more threads or pins them worse has itself to blame. */
double disturbance_of(const struct comparison *comparison, size_t side)
{
	const struct compared_run *before = comparison->sides.items[0].first;
	const struct compared_run *after = comparison->sides.items[side].first;
	scoped(free_pointer) double *shares = allocate(comparison->run_count, sizeof *shares);
	scoped(free_pointer) double *walls = allocate(comparison->run_count, sizeof *walls);

	if (!total_is_wall_time(comparison) || before->threads != after->threads ||
	    before->least_cores != after->least_cores)
		return 0;
	for (size_t i = 0; i < comparison->run_count; i++) {
		shares[i] = MIN(comparison->runs[i].starved_share, 0.99);
		walls[i] = comparison->runs[i].wall_seconds;
	}
	double share_before = side_mean(comparison, shares, 0);
	double share_after = side_mean(comparison, shares, side);
	double wall_before = side_mean(comparison, walls, 0);
	double wall_after = side_mean(comparison, walls, side);
	/* How much shorter the longer one would be if it were starved only as the other is. */
	if (wall_after > wall_before)
		return wall_after * MAX(share_after - share_before, 0) / (1 - share_before);
	return wall_before * MAX(share_before - share_after, 0) / (1 - share_after);
}

struct change change_of_total(const struct comparison *comparison, size_t side)
{
	scoped(free_pointer) double *totals = allocate(comparison->run_count, sizeof *totals);
	bool wall = total_is_wall_time(comparison);

	if (comparison->runs->formula)
		return change_of(comparison, comparison->wholes, side);
	for (size_t i = 0; i < comparison->run_count; i++)
		totals[i] = wall ? comparison->runs[i].wall_seconds : comparison->wholes[i];
	struct change change = estimate(comparison, totals, totals, side);
	change.noise += disturbance_of(comparison, side);
	return change;
}
