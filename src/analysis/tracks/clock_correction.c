#include "analysis/tracks/clock_correction.h"

static double shift_at(struct spool *knots, uint64_t *passed, uint64_t ticks)
{
	if (!knots->count)
		return 0;
	while (*passed < knots->count &&
	       ((const struct knot *)spool_read(knots, *passed))->ticks <= ticks)
		++*passed;

	const struct knot *left = spool_read(knots, *passed ? *passed - 1 : 0);
	if (!*passed || *passed == knots->count || ticks <= left->ticks)
		return left->shift;
	const struct knot *right = spool_read(knots, *passed);
	return left->shift +
	       (right->shift - left->shift) * (ticks - left->ticks) / (right->ticks - left->ticks);
}

uint64_t corrector_apply(struct corrector *corrector, uint64_t ticks)
{
	for (size_t i = 0; i < corrector->correction_count; i++) {
		double shift =
			shift_at(&corrector->corrections[i], &corrector->passed[i], ticks) + 0.5;
		uint64_t whole = MIN(shift, (double)(INT64_MAX / 2));
		ticks += MIN(whole, UINT64_MAX - ticks);
	}
	return corrector->latest = MAX(ticks, corrector->latest);
}
