/* `tarry score`: what tracing a run's regions would take, and which of them to filter. */
#pragma once

#include "filter/filter.h"
#include "report/document.h"

enum {
	ALL_GROUP, /* then those that group_name() names */
	USR_GROUP,
	COM_GROUP,
	REST_GROUP, /* time outside every region */
	GROUP_COUNT = 18
};

/* As scorep-score calls them. */
const char *group_name(unsigned group);

struct score_sums {
	double visits, seconds;
	double bytes, largest_bytes; /* of a trace: of all ranks, and of the one that has most */
};

struct score_row {
	char *name; /* as filters see it */
	const char *symbol, *file;
	VECTOR(const char *) other_symbols; /* of overloads that the tree does not tell apart */
	unsigned group;
	bool is_filtered, is_partly_filtered;
	struct score_sums sums;
};

/* What is left of a run, with the filter or without. */
struct score_estimate {
	struct score_sums groups[GROUP_COUNT];
	double throttled_bytes;
	double overhead_seconds, throttled_overhead_seconds;
};

struct score {
	VECTOR(struct score_row) rows;
	struct score_estimate whole, kept;
	struct score_sums filtered;
};

/* The score borrows texts from the result. `counters` are read at each region's boundaries. */
void score_compute(struct score *score, const struct result *result, struct filter filter,
		   unsigned counters);
void score_release(struct score *score);

enum score_order {
	BY_BUFFER,
	BY_TIME,
	BY_TIME_PER_VISIT,
	BY_VISITS,
	BY_NAME
};

/* NULL follows the last. */
const char *score_order_name(size_t order);
void score_sort(struct score *score, enum score_order order);

struct score_layout {
	bool lists_regions, shows_symbols, has_filter;
};

void score_describe(struct document *document, const struct score *score,
		    struct score_layout layout);

/* A region is proposed for a filter if it meets them all. */
struct score_conditions {
	double buffer_percent, buffer_mb, visits; /* at least */
	double us_per_visit;			  /* at most */
	bool takes_usr, takes_com;
};

#define USUAL_SCORE_CONDITIONS                                            \
	{                                                                 \
		.buffer_percent = 1, .us_per_visit = 1, .takes_usr = true \
	}

/* Reads "key=value,...". */
struct error *score_conditions_parse(struct score_conditions *conditions, const char *text);

/* Writes a filter file, and returns how many regions it excludes. */
size_t score_propose(FILE *stream, const struct score *score,
		     const struct score_conditions *conditions);
