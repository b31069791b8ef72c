/*
 * A call may complete many things, but it waits only once: for the one that came last. Each
 * completion makes a claim, and the longest is entered as the call is left.
 */
#pragma once

#include "analysis/replay/replay.h"
#include "analysis/waits/ledger.h"
#include "analysis/waits/wrong_order.h"

struct claim {
	enum wait_kind kind;
	uint64_t since, until;
	uint32_t step;
	struct side cause;

	/* Of a message. */
	bool empty;
	mark started;
	group_id group;
	uint32_t sender;

	/* Of a collective. */
	uint32_t sync, sharers;
	bool has_point; /* each member has added its own, which still lacks the wait */
	struct point point;

	/* A part of the wait that has a metric of its own. */
	metric_id part;
	uint64_t part_ticks;
};

/* What is kept for one location. */
struct waiter {
	struct claim claim; /* the best so far in this call */
	uint64_t ideal_now; /* since the run's start, if all communication took no time */
	uint64_t latest_leave;
	uint64_t held_ticks; /* of a wait that goes on in the next hold */
	struct late_senders late_senders;
};

struct wait_finder {
	struct study *study;
	struct ledger *ledger;
	struct waiter *waiters;
};

/*
 * Claims that the lane's call waited from `since` until `until`, or its end, for `cause`. Returns
 * the claim, for the caller to add to, if it is the best so far, and else NULL.
 */
struct claim *claim_wait(struct wait_finder *finder, const struct lane *lane, enum wait_kind kind,
			 uint32_t step, const struct side *cause, uint64_t since, uint64_t until);

/* Enters the best claim, if there is one. Returns how long the wait was. */
uint64_t claim_settle(struct wait_finder *finder, struct matcher *matcher, const struct lane *lane);
