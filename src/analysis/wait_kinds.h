/* The kinds of wait that the engine knows, as one table. */
#pragma once

#include "model/result.h"

enum wait_kind {
	WAIT_NONE,
	WAIT_LATE_SENDER,
	WAIT_LATE_RECEIVER,
	WAIT_BARRIER,
	WAIT_ALL_TO_ALL,
	WAIT_BROADCAST,
	WAIT_REDUCE,
	WAIT_FINALIZE,
	WAIT_SCAN,
	WAIT_WINDOW_CREATE,
	WAIT_FENCE,
	WAIT_WINDOW_FREE,
	WAIT_SYNC_LATE_POST,
	WAIT_TRANSFER_LATE_POST,
	WAIT_EARLY_WAIT,
	WAIT_SYNC_LOCK,
	WAIT_TRANSFER_LOCK,
	WAIT_SYNC_PROGRESS,
	WAIT_TRANSFER_PROGRESS,
	WAIT_PROBE,
	WAIT_POLLING,
	WAIT_NONBLOCKING_COLLECTIVE,
	WAIT_VARYING_ALL_TO_ALL,
	WAIT_NEIGHBOURS,
	WAIT_HELD_UP,
	WAIT_MANAGEMENT,

	/* The rest are within a rank. */
	WAIT_START, /* takes no time: a thread was made, or called to a team */
	WAIT_TEAM_BARRIER,
	WAIT_IMPLICIT_BARRIER,
	WAIT_TASKS,
	WAIT_CRITICAL,
	WAIT_OPENMP_LOCK,
	WAIT_ORDERED,
	WAIT_MUTEX,
	WAIT_CONDITION,
	WAIT_SEMAPHORE,
	WAIT_THREAD_BARRIER,
	WAIT_JOIN,
	WAIT_SERIAL,  /* workers are idle, as their master is in no team */
	WAIT_LIMITED, /* or in one that lacks them */
	WAIT_DEVICE,
	WAIT_DEVICE_IDLE, /* a queue for a launch, while its whole device has no work */
	WAIT_QUEUED,	  /* any other gap in a queue */
	WAIT_KIND_COUNT
};

/* How far a kind of wait is followed. Each level includes those before it. */
enum treatment {
	WAIT_IGNORED,
	WAIT_COUNTED,	   /* for causes and the critical path it is work */
	WAIT_SYNCHRONISES, /* its ends are synchronisation points */
	WAIT_EXPLAINED,	   /* it has delay costs */
};

/* What is told of waits for messages only. */
struct message_wait_metrics {
	metric_id count, empty_count;
	metric_id direct, indirect, propagating, terminal;
};

struct wait_kind_row {
	metric_id metric; /* METRIC_NONE if it is no part of any call's time */
	metric_id delay, long_term_delay;
	enum treatment classic; /* without that option, every kind is explained */
	const struct message_wait_metrics *message;
	metric_id idleness; /* if not 0, this counts it at what the cause did meanwhile */
};

extern const struct wait_kind_row wait_kinds[WAIT_KIND_COUNT];

static inline bool is_within_rank(enum wait_kind kind)
{
	return kind >= WAIT_START;
}

/* In their place the timeline has the work that was waited for, so causes count them as work. */
static inline bool is_by_proxy(enum wait_kind kind)
{
	return kind >= WAIT_DEVICE;
}

static inline enum treatment wait_treatment(enum wait_kind kind, bool classic)
{
	return classic || kind == WAIT_NONE ? wait_kinds[kind].classic : WAIT_EXPLAINED;
}
