/*
 * What the cause of a wait did beyond the waiter, since the two last synchronised. That depends on
 * no other wait's excess, so any thread or process can measure it.
 */
#pragma once

#include "analysis/causes/sample_difference.h"
#include "analysis/causes/workload.h"
#include "analysis/waits/ledger.h"

struct term {
	activity_id activity;
	double amount; /* ticks; of samples, nanoseconds */
};

/* How the time between calls compares. Segments that took the same on both sides are left out. */
struct segment_excess {
	activity_id chief;   /* the segment with the greatest excess; ROOT_NODE if there is none */
	uint32_t proportion; /* its class: see below */
	double starved_ns;   /* of the cause */
	double wall_ns[ROLE_COUNT], variance[ROLE_COUNT]; /* as in struct evidence */
	uint32_t sample_terms[ROLE_COUNT];
};

enum {
	/* The excess is at least a half of the time, an eighth, and so on. */
	PROPORTION_COUNT = 4,
	ANY_PROPORTION = PROPORTION_COUNT,
	/* Plus the origin of its waits: nothing is set against the cause, so all samples count. */
	WHOLLY,
};

/*
 * Its terms are, in this order: the work by call, with the time between calls last; for idleness,
 * the cause's own waits by call; the samples of the cause by node; those of the waiter.
 */
struct excess {
	double work;	 /* the sum of those terms */
	uint64_t waited; /* by the cause, between `begin` and the wait's `cause_mark` */
	mark begin;
	double cut; /* the fraction of the cause's wait just after `begin` that lies before it */
	size_t first_term;
	uint32_t work_terms, wait_terms;
	struct segment_excess segments;
};

struct excess_list {
	VECTOR(struct excess) excesses;
	VECTOR(struct term) terms; /* of each in turn */
};

/* What one thread needs to measure with. It is fastest on waits that come from late to early. */
struct excess_meter {
	const struct ledger *ledger;
	struct groups groups;
	struct histories histories;
	struct workload sides[ROLE_COUNT];
	size_t *term_guesses; /* by node: where its samples' term was last */
};

void excess_meter_init(struct excess_meter *meter, const struct ledger *ledger);
void excess_meter_release(struct excess_meter *meter);

/* Whether a wait has delay costs, and so needs its excess. */
bool wait_needs_excess(const struct ledger *ledger, const struct logged_wait *logged);

/* Appends to `list`. */
void excess_measure(struct excess_meter *meter, const struct logged_wait *logged,
		    struct excess_list *list);
