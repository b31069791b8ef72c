/* Where single waits are entered: as sums, as statistics, and as the log for the backward pass. */
#pragma once

#include "analysis/wait_kinds.h"
#include "analysis/waits/postings.h"

/* One call's wait. */
struct wait {
	mark mark, cause_mark;
	uint64_t begin, ticks;
	uint64_t
		span; /* from the mark until the cause came, which for polls is more than `ticks` */
	location_id waiter, cause; /* the waiter is NO_LOCATION for idle threads */
	uint32_t origin;
	uint32_t sharers; /* how many waited for this very cause */
};

/* What explains a wait within a rank, as in struct hold. */
struct window {
	uint64_t cause_span, own_span;
};

/* A wait as it comes back from the log. */
struct logged_wait {
	struct wait wait;
	struct window window; /* all zero unless it is within a rank */
};

/* The waiter, or for idle threads their master. */
static inline location_id wait_location(const struct wait *wait)
{
	return wait->waiter == NO_LOCATION ? wait->cause : wait->waiter;
}

/* All waits of one kind in one call path. */
struct origin {
	uint32_t kind;
	node_id node;
	struct wait_instance worst; /* in ticks */
};

struct ledger {
	struct study *study;
	struct spool log;     /* struct wait, each after all that can have led to it */
	struct spool windows; /* struct window: of those in the log that are within a rank */
	KEYED(struct origin) origins;
	struct postings postings;
	uint64_t ideal_end; /* of the run, if all communication took no time */
	/* The last to enter MPI_Finalize, or NO_LOCATION, and its call. */
	location_id last_finalizer;
	mark finalize_mark;
};

void ledger_init(struct ledger *ledger, struct study *study);
void ledger_release(struct ledger *ledger);

uint32_t ledger_origin(struct ledger *ledger, enum wait_kind kind, node_id node);

/*
 * Counts a wait, or a part of one. `whole_ticks` is its length, or 0 if more of it will follow.
 * `tally` counts such waits, unless it is METRIC_NONE.
 */
void ledger_add(struct ledger *ledger, const struct wait *wait, uint64_t whole_ticks,
		metric_id tally);

static ALWAYS_INLINE void ledger_add_point(struct ledger *ledger, location_id location,
					   struct point point)
{
	struct posting *posting = postings_add(&ledger->postings, location);

	posting->kind = POSTING_POINT;
	posting->point = point;
}

/* During the replay, this takes the place of track_count(). */
void ledger_count(struct ledger *ledger, metric_id metric, location_id location, node_id node,
		  uint64_t amount);

/* Keeps it for the backward pass. */
void ledger_log(struct ledger *ledger, const struct wait *wait, struct window window);

/* Takes the latest wait off the log, which must have one. */
void ledger_unlog(struct ledger *ledger, struct logged_wait *logged);

/* For a time that is a part of a wait, or follows one: adds it to its cell and the statistics. */
void ledger_add_part(struct ledger *ledger, metric_id metric, location_id location, node_id node,
		     uint64_t ticks);

/* Keeps the instance if it is its origin's longest. */
void ledger_offer_worst(struct ledger *ledger, uint32_t origin, struct wait_instance instance);

/* Counts the waits in the tracks, and fills the result's tables of waits. */
void ledger_publish(struct ledger *ledger);
