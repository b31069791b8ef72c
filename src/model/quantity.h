/* What a view can be about: a stored metric, or a sum of several, like all waiting. */
#pragma once

#include "model/selection.h"

enum derived_quantity {
	QUANTITY_COMPUTING,
	QUANTITY_COMMUNICATING,
	QUANTITY_WAITING,
	QUANTITY_OFF_CPU,
	QUANTITY_IDLE,
	QUANTITY_MANAGEMENT,
	PARTS_OF_TIME, /* those above add up to `time`, but for tarry's own */
	QUANTITY_DELAY = PARTS_OF_TIME,
	DERIVED_QUANTITY_COUNT
};

struct quantity {
	const char *id, *words, *meaning;
	enum metric_unit unit;

	metric_id metric; /* or METRIC_NONE for a sum: */
	uint32_t frames;  /* the kinds whose cells count: a bit for each paradigm, and a few more */
	/* The factor of each kind of cell, and of the part of `time` that is off the CPU. */
	double time, waits, off_cpu, delays, forking;
};

/* MPI_Init and MPI_Finalize, which no change to the program makes faster. */
bool frame_is_startup(const struct tree *tree, const struct frame *frame);

/* A worker between regions, or a call that waits for a signal, which may never come. */
bool frame_is_idleness(const struct tree *tree, const struct frame *frame);

static inline bool is_wait_for_signal(metric_id metric)
{
	return metric == METRIC_CONDITION_WAIT || metric == METRIC_SEMAPHORE_WAIT;
}

struct quantity quantity_of_metric(const struct result *result, metric_id metric);
struct quantity quantity_derived(enum derived_quantity which);

/* Each index below quantity_count() is one quantity; stored metrics come first. */
size_t quantity_count(const struct result *result);
struct quantity quantity_at(const struct result *result, size_t index);

/* A metric of that unit which no other includes. Such metrics can be added up. */
bool metric_is_outermost(const struct result *result, metric_id metric, enum metric_unit unit);

/* The metric that the parts of time add up to: `time`, unless a profile has only CPU time. */
metric_id time_metric_of(const struct result *result);

/* Whether waits were looked for. If not, they are part of communicating. */
bool has_waits(const struct result *result);

/* Cells by location. One of a sum may appear several times, also with a negative value. */
typedef VECTOR(struct cell) cell_list;

cell_list quantity_cells(const struct result *result, const struct quantity *quantity,
			 const struct selection *selection);

/* Sums by location, or by node of the full tree. The caller frees them. */
double *quantity_by_location(const struct result *result, struct quantity quantity,
			     const struct selection *selection);
double *quantity_by_node(const struct result *result, struct quantity quantity,
			 const struct selection *selection);
double quantity_total(const struct result *result, struct quantity quantity,
		      const struct selection *selection);
