/* What the files that follow a location's events share: tracker.c and those named below. */
#pragma once

#include "analysis/digest/tracker.h"
#include "analysis/wait_kinds.h"

/* The roles of regions that no EVENT_ENTER opens. */
enum {
	REGION_IDLE = CALL_TASKWAIT + 1, /* a worker between two teams */
	REGION_MANAGEMENT,		 /* forking and joining */
	REGION_TASK,
};

struct open_region {
	uint32_t usage;
	uint8_t role; /* enum call_role, or one of the above */
	uint64_t enter, position;
	union {
		uint64_t steps_before; /* the location's, as it was entered */
		size_t outer_floor;    /* of a task */
	};
	uint64_t call_step; /* the index of its STEP_CALL plus 1, once it has one */
};

/* A place in a location's timeline at which it let others go on. All zero is never. */
struct moment {
	uint64_t ticks, position;
	uint64_t since; /* at a barrier: when the location left the previous one */
	location_id location;
};

/* A barrier, used over and over. The first thread to leave it ends a round. */
struct meeting {
	uint64_t round;
	uint32_t arrivals, previous_arrivals;
	struct moment last_arrival, last_of_previous_round;
};

/* One thread's part in meetings. */
struct attendance {
	uint64_t round, since;
	bool is_there;
};

struct seat;
struct device;
struct gate;
typedef KEYED(struct gate) gate_table;

struct siblings {
	struct study *study;
	struct step_writer writer;
	location_id first;
	VECTOR(struct tracker *) trackers; /* by location, less `first`; NULL until it starts */
	struct map teams;		   /* (0, object) -> struct team *, from fork to join */
	gate_table gates, older_gates;

	KEYED(struct device) devices;
	struct tracker *latest_launcher;
	struct moment last_work_end;
	usage_table borrowed; /* empty between uses */
};

struct tracker {
	struct study *study;
	struct track *track;
	struct siblings *siblings;
	location_id id;
	bool sampled; /* a device's queue never is: between its calls it does nothing */
	bool has_siblings;
	bool stopped;

	uint64_t latest_call_step; /* as in struct open_region */
	uint64_t now;		   /* the timeline reaches this far */
	uint64_t drawn;		   /* and the overview of code this far */
	node_id running;	   /* by the latest sample since `now`, or ROOT_NODE */
	VECTOR(struct open_region) stack;
	size_t floor;		    /* the depth at which no call is open, or all are suspended */
	uint32_t latest_usage;	    /* the one entered last */
	uint32_t polled[2];	    /* the usages in which polls failed last, the latest first */
	node_id latest_call;	    /* where the segment began, as in struct segment */
	node_id timed_region;	    /* that runs until the next call, or ROOT_NODE */
	sample_table fresh_samples; /* since then */
	KEYED(uint32_t) segment_usages;

	VECTOR(struct seat) seats;    /* in teams, the innermost last */
	uint64_t serial_since;	      /* its latest join, or its start */
	struct attendance attendance; /* at barriers of no team */

	struct moment launch; /* its latest: the end of the call, or as far as that has come */
	size_t launch_depth;  /* of that call while it is open, else 0 */
};

static ALWAYS_INLINE struct open_region *innermost(const struct tracker *tracker)
{
	return &tracker->stack.items[tracker->stack.count - 1];
}

static ALWAYS_INLINE bool is_in_call(const struct tracker *tracker)
{
	return tracker->stack.count > tracker->floor;
}

static inline node_id region_node(const struct tracker *tracker, const struct open_region *region)
{
	return tracker->track->usages.items[region->usage].activity;
}

static inline struct moment present_moment(const struct tracker *tracker)
{
	return (struct moment){ tracker->now, tracker->track->timeline.count,
				.location = tracker->id };
}

static inline uint32_t usage_of(struct track *track, activity_id activity)
{
	return table_index(&track->usages, activity, 0,
			   (struct usage){ activity, .guess = activity });
}

static ALWAYS_INLINE void draw_until(struct tracker *tracker, node_id node, metric_id metric,
				     uint64_t ticks)
{
	if (ticks <= tracker->drawn)
		return;
	overview_add_code(&tracker->track->overviews[LAYER_CODE], node, metric, tracker->drawn,
			  ticks);
	tracker->drawn = ticks;
}

/* In tracker.c. Each of these first charges the time until `ticks` to what was running. */

/* Stays where it is, but so that what follows has a timeline position of its own. */
void tracker_pass(struct tracker *tracker, node_id node, uint64_t ticks);

/* As an EVENT_ENTER, but it counts no visit. */
struct open_region *tracker_open(struct tracker *tracker, node_id node, uint8_t role,
				 uint64_t ticks);

/* Leaves regions and tasks until the stack has at most that depth. */
void tracker_unwind(struct tracker *tracker, size_t depth, uint64_t ticks);

/* Lets `ticks` pass in the innermost region, which the timeline shows as `activity`. */
void tracker_spend_as(struct tracker *tracker, activity_id activity, uint64_t ticks);

/* What runs from now on is code below `node`. */
void tracker_run_inside(struct tracker *tracker, node_id node);

/* Runs on to the track's `end`. */
void tracker_run_out(struct tracker *tracker);

/* In samples.c. */

void samples_take(struct tracker *tracker, const struct event *event);

/* Sets what the track says of its sampling as a whole. */
void samples_characterise(const struct study *study, struct track *track);

/* In thread_waits.c. */

void thread_waits_take(struct tracker *tracker, const struct event *event);
void thread_waits_release(struct siblings *siblings);
void count_brief_waits(struct tracker *tracker, enum handover_kind role, node_id node,
		       uint64_t ticks);

static inline bool holds_up(const struct tracker *tracker, struct moment cause)
{
	return cause.ticks > tracker->now && cause.location != tracker->id;
}

/* Whether the innermost region is a call that can wait for a sibling. */
bool may_be_held(const struct tracker *tracker);

struct step hold_step(enum wait_kind kind, struct moment cause, uint64_t cause_span,
		      uint64_t own_span);
void write_hold(struct tracker *tracker, node_id node, struct call call, struct step hold);

/* The innermost call has waited for `cause`, if that came later than its time stands. */
void hold_until(struct tracker *tracker, enum wait_kind kind, struct moment cause);

/* Enters a dependency that took no time from any call. Its spans are those of struct hold. */
void note_dependency(struct tracker *tracker, enum wait_kind kind, node_id node,
		     struct moment cause, uint64_t cause_span, uint64_t own_span);

void meeting_arrive(struct meeting *meeting, struct attendance *attendance,
		    const struct tracker *tracker);

/* The innermost call has waited for the last one to arrive, and is over at `ticks`. */
void meeting_leave(struct meeting *meeting, struct attendance *attendance, struct tracker *tracker,
		   enum wait_kind kind, uint64_t ticks);

/* In device_queues.c. */

void device_queues_take(struct tracker *tracker, const struct event *event);
/* Fills the tracks' runners, once they are complete. */
void device_queues_note_runners(const struct siblings *siblings);
void device_queues_release(struct siblings *siblings);

/* In teams.c. */

void teams_take(struct tracker *tracker, const struct event *event);
void teams_release(struct siblings *siblings);

/* For the innermost region, if a thread is idle in it: just opened, and about to be left. */
void teams_begin_idling(struct tracker *tracker);
void teams_end_idling(struct tracker *tracker, uint64_t ticks);

/* The object that stands for the thread's team, or 0. */
uint64_t team_object(const struct tracker *tracker);

/* Whether the team has been forked, and the thread has yet to begin in it. */
bool team_is_calling(const struct tracker *tracker, uint64_t object);

void team_offer_task(struct tracker *tracker);

/* As the track ends. */
void teams_finish(struct tracker *tracker);
