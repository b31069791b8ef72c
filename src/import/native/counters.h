/* Counters need no analysis: they are summed by path in the survey, and become cells at once. */
#pragma once

#include "crew/parcel.h"
#include "import/native/experiment.h"

/* Takes a RECORD_COUNTS, whose path has that index. */
void counts_survey(struct thread *thread, uint32_t path, const uint64_t *field);
void counts_ship(struct thread_counts **counts, struct parcel *parcel); /* after its thread */
void counts_free(struct thread_counts *counts);

/* Adds the counters, formulas and resources to the result, once there are locations. */
void publish_counters(struct experiment *experiment);

/* Whether `tarry stat` made the experiment, which then has no samples. */
bool experiment_only_counts(const struct experiment *experiment);
