/*
 * Runs through all locations' steps and shows them to an observer, each location's in order, and
 * each completion only after what it depends on.
 *
 * Steps are read by their time at the latest, and reading never waits. So a dependency is either
 * met soon, or it never will be: then, or if it is part of a cycle, it is passed over. Nothing can
 * hang.
 */
#pragma once

#include "analysis/replay/matching.h"

enum action_kind {
	ACTION_ENTER,
	ACTION_POLLS,
	ACTION_START, /* of a side */
	ACTION_SENT,
	ACTION_RECEIVED,
	ACTION_PROBED,
	ACTION_COLLECTIVE,
	ACTION_WINDOW,
	ACTION_HELD,
	ACTION_LEAVE,
};

struct action {
	uint8_t kind;
	uint8_t role;		/* of the step */
	uint8_t flags, sharers; /* of a hold's step */
	uint32_t step; /* its number in the call; of an entry or polls the node, of a hold the cause
			*/
	union {
		struct call call;
		struct polls polls;
		struct window_target window;
		struct hold hold;
		uint64_t next_position; /* of ACTION_LEAVE: that of the next call, if any */
		struct {
			struct message *message; /* one of these two is NULL */
			struct collective *collective;
			struct side *side; /* this location's; NULL for a probe */
		};
	};
};

/* One location in the replay. */
struct lane {
	location_id location;
	uint32_t rank;

	/* The call that the observer is being shown. */
	struct call call;
	struct polls polls;    /* all zero if there were none */
	uint64_t beside_ticks; /* the part of them at another node */
	node_id beside_node;
	node_id node;
	uint8_t role; /* enum call_role */

	/* The rest is the replay's own. */
	bool leads; /* no other thread of its rank communicates, so it may be read ahead of time */
	bool is_being_freed;
	struct spool steps; /* a view */
	uint64_t next_step;
	uint64_t settled; /* the observer has seen all calls before this timeline position */
	uint64_t next_enter, read_until;
	VECTOR(struct action) queue;
	size_t head;
};

struct observer {
	struct match_listener listener; /* its `self` is given to `see` too */
	void (*see)(void *self, struct matcher *matcher, const struct lane *lane,
		    const struct action *action);
};

struct mismatches replay(struct study *study, const struct observer *observer, const char *stage);

static inline struct member *action_member(const struct action *action)
{
	return (struct member *)action->side;
}

/* The latest stamp among the sides that a completion certainly depends on, or 0. */
uint64_t action_source_stamp(const struct action *action);

/* Whether the time in the lane's call, and in the polls before it, can be waiting. */
static inline bool lane_may_wait(const struct lane *lane)
{
	return lane->role != CALL_TEST || lane->polls.inside_ticks;
}

static inline uint64_t lane_waiting_since(const struct lane *lane)
{
	return lane->polls.inside_ticks ? lane->polls.begin : lane->call.enter;
}

/* Whether a send that completes in the lane's call is held up until its receive is posted. */
static inline bool lane_may_wait_for_post(const struct lane *lane)
{
	return lane->role != CALL_OTHER && lane_may_wait(lane);
}
