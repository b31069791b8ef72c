#include "analysis/waits/histogram.h"

#include <math.h>

enum {
	STEP_BITS = 3, /* each doubling has eight buckets */
	BUCKET_COUNT = 64 << STEP_BITS,
};

struct histogram {
	uint64_t count, least, most;
	double sum;
	uint64_t buckets[BUCKET_COUNT];
};

void histogram_add(struct histogram **histogram, uint64_t ticks)
{
	int leading_zeros = __builtin_clzll(ticks);
	uint64_t step = ticks << leading_zeros << 1 >> (64 - STEP_BITS);
	struct histogram *own = *histogram;

	if (!own) {
		own = *histogram = allocate(1, sizeof *own);
		own->least = ticks;
	}
	own->count++;
	own->sum += ticks;
	own->least = MIN(own->least, ticks);
	own->most = MAX(own->most, ticks);
	own->buckets[(63 - leading_zeros) << STEP_BITS | step]++;
}

static double quantile(const struct histogram *histogram, double fraction)
{
	uint64_t seen = 0;
	size_t bucket = 0;

	while ((seen += histogram->buckets[bucket]) < fraction * histogram->count)
		bucket++;
	double middle = ldexp(1 + (bucket % (1 << STEP_BITS) + 0.5) / (1 << STEP_BITS),
			      bucket >> STEP_BITS);
	return fmin(fmax(middle, histogram->least), histogram->most);
}

struct wait_statistics histogram_statistics(const struct histogram *histogram,
					    const struct study *study, metric_id metric)
{
	return (struct wait_statistics){
		metric,
		.count = histogram->count,
		.sum = study_seconds(study, histogram->sum),
		.least = study_seconds(study, histogram->least),
		.lower_quartile = study_seconds(study, quantile(histogram, 0.25)),
		.median = study_seconds(study, quantile(histogram, 0.5)),
		.upper_quartile = study_seconds(study, quantile(histogram, 0.75)),
		.most = study_seconds(study, histogram->most),
	};
}
