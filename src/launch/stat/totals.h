/* The data files of `tarry stat`, summed. */
#pragma once

#include "base/map.h"
#include "format/counter_records.h"
#include "format/resources.h"
#include "host/formula.h"
#include "launch/stat/summary.h"

struct count_sum {
	double count, seconds, covered_seconds;
	bool counted;
};

/* The whole job, or a rank, process or thread. */
struct part {
	uint32_t rank, id, order;
	char name[32];
	double cpu_seconds, thread_seconds; /* over all runs */
	double longest_seconds;		    /* of its threads */
	VECTOR(struct count_sum) sums;	    /* by counter */
};

struct part_list {
	VECTOR(struct part) list;
	struct map indices;
};

/* All zero is empty. */
struct totals {
	text_list counters, notes;
	struct definitions_given formulas;
	struct part whole;
	struct part_list parts[PER_THREAD + 1]; /* by enum breakdown */
	double wall_seconds;			/* of the longest rank or run */
	double resources[RESOURCE_COUNT];
};

struct error *totals_add_file(struct totals *totals, const char *path);
void totals_release(struct totals *totals);
