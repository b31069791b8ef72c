/* Reading the records of counters, for `tarry stat` and the importer alike. */
#pragma once

#include "base/vector.h"
#include "format/counting.h"
#include "format/records.h"

struct recorded_counter {
	char *name;
	size_t first_term, term_count;
};

struct recorded_formula {
	char *id; /* the other two lie behind it */
	const char *text, *meaning;
};

/* What a collector said that it counts. All zero is empty. */
struct recorded_counters {
	VECTOR(struct counter_term) terms;
	VECTOR(struct recorded_counter) list;
	VECTOR(struct recorded_formula) formulas;
};

/* Takes RECORD_COUNTER and RECORD_FORMULA, and ignores any other. */
void recorded_counters_take(struct recorded_counters *counters, enum record_kind kind,
			    const uint64_t *field, const uint8_t *blob, size_t blob_size);
void recorded_counters_release(struct recorded_counters *counters);

/* What a RECORD_COUNTS says. */
static inline struct counter_reading recorded_reading(const uint64_t *field)
{
	return (struct counter_reading){ field[2], field[3], field[3] - MIN(field[4], field[3]) };
}

/* `readings` is by term. */
static inline struct counter_value recorded_value(const struct recorded_counters *counters,
						  const struct recorded_counter *counter,
						  const struct counter_reading *readings)
{
	return counter_evaluate(counters->terms.items + counter->first_term,
				readings + counter->first_term, counter->term_count);
}
