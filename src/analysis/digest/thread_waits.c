/*
 * One location of a rank waits for another. They share a clock and are read in step, so the cause
 * is known as the wait ends, and the replay only has to put the wait in its place.
 */
#include <string.h>

#include "analysis/digest/tracking.h"

enum {
	/* A wait for a lock is split among this many holders. The first stands for all before it.
	 */
	REMEMBERED_HOLDERS = 8,
	/* A signal is awaited soon or never, so it is forgotten after this many other objects. */
	GATE_LIMIT = 1 << 14,
};

/* An object that is signalled and awaited. */
struct gate {
	union {
		struct moment signals[REMEMBERED_HOLDERS]; /* the latest first */
		struct meeting meeting;
	};
};

static const struct {
	enum wait_kind kind;
	enum handover_kind namespace; /* of its objects */
	bool is_lock;
} handovers[] = {
	[HANDOVER_MUTEX] = { WAIT_MUTEX, HANDOVER_MUTEX, true },
	[HANDOVER_CRITICAL] = { WAIT_CRITICAL, HANDOVER_CRITICAL, true },
	[HANDOVER_OPENMP_LOCK] = { WAIT_OPENMP_LOCK, HANDOVER_CRITICAL, true },
	[HANDOVER_ORDERED] = { WAIT_ORDERED, HANDOVER_ORDERED, true },
	[HANDOVER_CONDITION] = { WAIT_CONDITION, HANDOVER_MUTEX },
	[HANDOVER_SEMAPHORE] = { WAIT_SEMAPHORE, HANDOVER_SEMAPHORE },
	[HANDOVER_BARRIER] = { WAIT_THREAD_BARRIER, HANDOVER_BARRIER },
	[HANDOVER_THREAD_START] = { WAIT_START, HANDOVER_THREAD_START },
	[HANDOVER_THREAD_END] = { WAIT_JOIN, HANDOVER_THREAD_END },
	[HANDOVER_TASK_READY] = { WAIT_NONE, HANDOVER_TASK_READY },
	[HANDOVER_TASK_DONE] = { WAIT_TASKS, HANDOVER_TASK_DONE },
};
_Static_assert(COUNT_OF(handovers) == HANDOVER_COUNT, "row missing");

static struct gate *gate_of(struct tracker *tracker, const struct event *event)
{
	struct siblings *siblings = tracker->siblings;
	uint64_t namespace = map_pair(handovers[event->role].namespace, !event->object);
	uint64_t object = event->object ?: team_object(tracker);
	struct gate *gate = table_find(&siblings->gates, namespace, object);

	if (gate)
		return gate;
	gate = table_find(&siblings->older_gates, namespace, object);
	struct gate known = gate ? *gate : (struct gate){ 0 };
	if (siblings->gates.count == GATE_LIMIT) {
		table_release(&siblings->older_gates);
		siblings->older_gates = siblings->gates;
		siblings->gates = (gate_table){ 0 };
	}
	return table_row(&siblings->gates, namespace, object, known);
}

void thread_waits_release(struct siblings *siblings)
{
	table_release(&siblings->gates);
	table_release(&siblings->older_gates);
}

void write_hold(struct tracker *tracker, node_id node, struct call call, struct step hold)
{
	steps_append(tracker->track,
		     (struct step){ STEP_CALL, CALL_HELD, .node = node, .call = call });
	steps_append(tracker->track, hold);
}

struct step hold_step(enum wait_kind kind, struct moment cause, uint64_t cause_span,
		      uint64_t own_span)
{
	return (struct step){ STEP_HOLD, kind, .cause = cause.location,
			      .hold = { cause.position, cause_span, own_span } };
}

void note_dependency(struct tracker *tracker, enum wait_kind kind, node_id node,
		     struct moment cause, uint64_t cause_span, uint64_t own_span)
{
	write_hold(tracker, node,
		   (struct call){ tracker->now, tracker->now, tracker->track->timeline.count },
		   hold_step(kind, cause, cause_span, own_span));
}

/* A call of MPI waits only once, for its partner, whatever it does meanwhile. */
bool may_be_held(const struct tracker *tracker)
{
	const struct tree *tree = &tracker->study->result->tree;

	for (size_t depth = tracker->stack.count; depth > tracker->floor; depth--) {
		node_id node = region_node(tracker, &tracker->stack.items[depth - 1]);
		enum paradigm paradigm = node_frame(tree, node)->paradigm;
		if (paradigm == PARADIGM_MPI || paradigm == PARADIGM_USER)
			return paradigm == PARADIGM_USER && depth < tracker->stack.count;
	}
	return is_in_call(tracker);
}

static void spend_held(struct tracker *tracker, uint64_t since, uint64_t until, struct step hold)
{
	node_id node = region_node(tracker, innermost(tracker));
	struct call call = { since, until, tracker->track->timeline.count };

	tracker_pass(tracker, node, until);
	write_hold(tracker, node, call, hold);
}

static void hold_in_part(struct tracker *tracker, enum wait_kind kind, struct moment cause,
			 uint8_t flags)
{
	struct step hold = hold_step(kind, cause, cause.ticks - tracker->now, 0);

	hold.flags = flags;
	if (holds_up(tracker, cause))
		spend_held(tracker, tracker->now, cause.ticks, hold);
}

void hold_until(struct tracker *tracker, enum wait_kind kind, struct moment cause)
{
	if (may_be_held(tracker))
		hold_in_part(tracker, kind, cause, 0);
}

void meeting_arrive(struct meeting *meeting, struct attendance *attendance,
		    const struct tracker *tracker)
{
	meeting->arrivals += !attendance->is_there;
	attendance->is_there = true;
	attendance->round = meeting->round;
	meeting->last_arrival = present_moment(tracker);
	meeting->last_arrival.since = attendance->since;
}

/* The two are compared since they left the previous round, or since both have existed. */
void meeting_leave(struct meeting *meeting, struct attendance *attendance, struct tracker *tracker,
		   enum wait_kind kind, uint64_t ticks)
{
	if (attendance->round == meeting->round) {
		meeting->last_of_previous_round = meeting->last_arrival;
		meeting->previous_arrivals = meeting->arrivals;
		meeting->arrivals = 0;
		meeting->round++;
	}
	struct moment last = meeting->last_of_previous_round;
	if (holds_up(tracker, last) && last.ticks <= ticks && may_be_held(tracker)) {
		const struct track *other = &tracker->study->tracks[last.location];
		uint64_t born = MAX(tracker->track->begin, other->begin);
		uint64_t cause_span = last.ticks - MIN(last.since ?: born, last.ticks);
		uint64_t own_span = tracker->now - MIN(attendance->since ?: born, tracker->now);
		struct step hold = hold_step(kind, last, cause_span, own_span);
		hold.sharers = MIN(meeting->previous_arrivals - 1, UINT8_MAX);
		spend_held(tracker, tracker->now, last.ticks, hold);
	}
	attendance->since = ticks;
	attendance->is_there = false;
}

static void take_signal(struct tracker *tracker, const struct event *event)
{
	tracker_pass(tracker, event->node, event->ticks);
	if (event->role == HANDOVER_TASK_READY) {
		team_offer_task(tracker);
		return;
	}
	struct gate *gate = gate_of(tracker, event);
	if (event->role == HANDOVER_BARRIER) {
		meeting_arrive(&gate->meeting, &tracker->attendance, tracker);
		return;
	}
	if (handovers[event->role].is_lock && gate->signals[0].location != tracker->id)
		memmove(gate->signals + 1, gate->signals,
			sizeof gate->signals - sizeof *gate->signals);
	gate->signals[0] = present_moment(tracker);
}

/* Scalasca counts from the start of the call, even if that has released a lock since. */
static void await_as_scalasca(struct tracker *tracker, enum wait_kind kind, struct moment cause)
{
	if (holds_up(tracker, cause))
		spend_held(tracker, innermost(tracker)->enter, cause.ticks,
			   hold_step(kind, cause, 0, 0));
}

static void await_in_call(struct tracker *tracker, const struct event *event, struct gate *gate)
{
	enum wait_kind kind = handovers[event->role].kind;

	if (tracker->study->options->classic) {
		await_as_scalasca(tracker, kind, gate->signals[0]);
		return;
	}
	for (size_t i = handovers[event->role].is_lock ? REMEMBERED_HOLDERS : 1; i--;)
		hold_in_part(tracker, kind, gate->signals[i], i ? STEP_GOES_ON : 0);
	if (innermost(tracker)->role == CALL_TASKWAIT && gate->signals[0].ticks)
		innermost(tracker)->role = CALL_OTHER; /* it has no need to guess */
}

static void take_await(struct tracker *tracker, const struct event *event)
{
	struct gate *gate = gate_of(tracker, event);
	enum wait_kind kind = handovers[event->role].kind;

	if (event->role == HANDOVER_BARRIER) {
		meeting_leave(&gate->meeting, &tracker->attendance, tracker, kind, event->ticks);
	} else if (event->role == HANDOVER_THREAD_START) {
		if (gate->signals[0].ticks && gate->signals[0].location != tracker->id)
			note_dependency(tracker, kind, ROOT_NODE, gate->signals[0], 0, 0);
	} else if (kind != WAIT_NONE && may_be_held(tracker)) {
		await_in_call(tracker, event, gate);
	}
}

void count_brief_waits(struct tracker *tracker, enum handover_kind role, node_id node,
		       uint64_t ticks)
{
	metric_id metric =
		role < HANDOVER_COUNT ? wait_kinds[handovers[role].kind].metric : METRIC_NONE;

	if (metric == METRIC_NONE)
		return;
	track_count(tracker->track, metric, node, ticks);
	if (!tracker->study->options->skip_causes)
		track_count(tracker->track, METRIC_DELAY_UNEXPLAINED, node, ticks);
}

void thread_waits_take(struct tracker *tracker, const struct event *event)
{
	if (event->role >= HANDOVER_COUNT)
		return;
	if (event->kind == EVENT_SIGNAL)
		take_signal(tracker, event);
	else
		take_await(tracker, event);
}
