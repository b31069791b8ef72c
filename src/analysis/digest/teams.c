/* Parallel regions, their barriers and their tasks, as the threads of a rank go through them. */
#include "analysis/digest/tracking.h"

struct team {
	uint64_t object;
	struct tracker *master;
	VECTOR(struct tracker *) members;
	bool is_outermost;
	node_id region;
	struct moment fork;
	uint64_t first_begin;
	struct meeting barrier;
	struct moment task_made, task_ended;
};

/* A thread's place in a team. */
struct seat {
	struct team *team; /* NULL if its fork is not in the trace, or its join has passed */
	bool is_master, has_begun, has_ended;
	size_t depth; /* of the thread's stack outside the region */
	struct attendance attendance;
};

static struct seat *innermost_seat(const struct tracker *tracker)
{
	return tracker->seats.count ? &tracker->seats.items[tracker->seats.count - 1] : NULL;
}

static struct team *team_of(const struct tracker *tracker)
{
	return tracker->seats.count ? innermost_seat(tracker)->team : NULL;
}

uint64_t team_object(const struct tracker *tracker)
{
	return team_of(tracker) ? team_of(tracker)->object : 0;
}

void team_offer_task(struct tracker *tracker)
{
	if (team_of(tracker))
		team_of(tracker)->task_made = present_moment(tracker);
}

static enum wait_kind idling_in(const struct tracker *tracker)
{
	static const enum wait_kind kinds[] = {
		[CALL_TEAM_BARRIER] = WAIT_TEAM_BARRIER,
		[CALL_IMPLICIT_BARRIER] = WAIT_IMPLICIT_BARRIER,
		[CALL_TASKWAIT] = WAIT_TASKS,
	};
	uint8_t role = innermost(tracker)->role;

	return team_of(tracker) && role < COUNT_OF(kinds) ? kinds[role] : WAIT_NONE;
}

/* A barrier opens only when all tasks are done, so a thread arrives anew after each. */
void teams_begin_idling(struct tracker *tracker)
{
	enum wait_kind kind = idling_in(tracker);

	if (kind != WAIT_NONE && kind != WAIT_TASKS)
		meeting_arrive(&team_of(tracker)->barrier, &innermost_seat(tracker)->attendance,
			       tracker);
}

void teams_end_idling(struct tracker *tracker, uint64_t ticks)
{
	enum wait_kind kind = idling_in(tracker);

	if (kind == WAIT_TASKS)
		hold_until(tracker, kind, team_of(tracker)->task_ended);
	else if (kind != WAIT_NONE)
		meeting_leave(&team_of(tracker)->barrier, &innermost_seat(tracker)->attendance,
			      tracker, kind, ticks);
}

static void begin_task(struct tracker *tracker, const struct event *event)
{
	enum wait_kind kind = idling_in(tracker);
	const struct team *team = team_of(tracker);

	if (kind != WAIT_NONE)
		hold_until(tracker, kind,
			   team->task_made.ticks > team->task_ended.ticks ? team->task_made
									  : team->task_ended);
	struct open_region *task = tracker_open(tracker, event->node, REGION_TASK, event->ticks);
	tracker->track->usages.items[task->usage].visits += !event->role;
	task->outer_floor = tracker->floor;
	tracker->floor = tracker->stack.count;
	tracker_run_inside(tracker, event->node);
}

/* Scalasca counts a task's time twice: in its own call paths, and below the call that ran it. */
static void count_as_scalasca(struct tracker *tracker, struct open_region task, uint64_t own_ticks)
{
	track_count(tracker->track, METRIC_TIME, region_node(tracker, &task),
		    tracker->now - task.enter - own_ticks);
}

static void sum_own_slice(void *sink, activity_id activity, uint64_t ticks)
{
	struct usage *sum = sink;

	sum->ticks += activity == sum->activity ? ticks : 0;
}

static void end_task(struct tracker *tracker, const struct event *event)
{
	struct spool *timeline = &tracker->track->timeline;
	struct open_region task = tracker->stack.items[tracker->floor - 1];

	if (task.role != REGION_TASK)
		return;
	tracker_unwind(tracker, tracker->floor - 1, event->ticks);
	if (tracker->study->options->classic && !tracker->sampled) {
		struct usage own = { region_node(tracker, &task) };
		timeline_walk(timeline, task.position, timeline->count, &own, sum_own_slice, NULL);
		count_as_scalasca(tracker, task, own.ticks);
	}
	if (team_of(tracker))
		team_of(tracker)->task_ended = present_moment(tracker);
	teams_begin_idling(tracker);
}

/* A thread whose record has ended may have been gone by then. */
static uint64_t within_life(const struct tracker *tracker, uint64_t ticks)
{
	return tracker->stopped && tracker->sampled ? MIN(ticks, tracker->track->end) : ticks;
}

static void end_management(struct tracker *tracker, size_t depth, uint64_t ticks, bool forking)
{
	const struct open_region *region = innermost(tracker);
	uint64_t spent = region->role == REGION_MANAGEMENT ? ticks - MIN(tracker->now, ticks) : 0;

	track_count(tracker->track, METRIC_TEAM_MANAGEMENT, region_node(tracker, region), spent);
	track_count(tracker->track, METRIC_FORK, region_node(tracker, region), forking ? spent : 0);
	tracker_unwind(tracker, depth, ticks);
}

static void begin_idleness(struct tracker *tracker)
{
	if (!tracker->seats.count && tracker->study->idle_node)
		tracker_open(tracker, tracker->study->idle_node, REGION_IDLE, tracker->now);
}

static void end_idleness(struct tracker *tracker, uint64_t ticks)
{
	if (innermost(tracker)->role == REGION_IDLE)
		tracker_unwind(tracker, tracker->stack.count - 1, ticks);
}

static void leave_seat(struct tracker *tracker, uint64_t ticks)
{
	struct seat seat = *innermost_seat(tracker);

	if (seat.has_ended || !seat.has_begun)
		end_management(tracker, seat.depth, ticks, !seat.has_begun);
	tracker->seats.count--;
}

static void dismiss(struct tracker *member, const struct team *team, uint64_t ticks)
{
	struct seat *seat = innermost_seat(member);

	if (seat && seat->team == team && (seat->has_ended || seat->is_master)) {
		leave_seat(member, within_life(member, ticks));
		if (member != team->master)
			begin_idleness(member);
	}
	vector_each(late, &member->seats)
		late->team = late->team == team ? NULL : late->team;
}

static void team_free(struct team *team)
{
	vector_release(&team->members);
	free(team);
}

/* The threads that have no part in the master's work are idle. Only the end tells how many. */
static void note_stretch(struct tracker *master, node_id region, uint64_t since, size_t workers)
{
	if (master->now > since)
		note_dependency(master, workers ? WAIT_LIMITED : WAIT_SERIAL, region,
				present_moment(master), master->now - since, workers);
}

static void dissolve(struct team *team, uint64_t ticks)
{
	struct tracker *master = team->master;

	vector_each(member, &team->members)
		dismiss(*member, team, ticks);
	if (team->is_outermost) {
		struct teamwork *teamwork = &master->track->teamwork;
		note_stretch(master, team->region, team->fork.ticks, team->members.count);
		teamwork->width = MAX(teamwork->width, team->members.count);
		master->serial_since = master->now;
	}
	map_remove(&master->siblings->teams, 0, team->object);
	team_free(team);
}

static struct team *find_team(const struct tracker *tracker, uint64_t object)
{
	const uint64_t *found = map_find(&tracker->siblings->teams, 0, object);

	return found ? (struct team *)*found : NULL;
}

bool team_is_calling(const struct tracker *tracker, uint64_t object)
{
	const struct team *team = find_team(tracker, object);

	return team && (team_of(tracker) != team || !innermost_seat(tracker)->has_begun);
}

static void take_seat(struct tracker *tracker, struct team *team, size_t depth)
{
	vector_push(&tracker->seats,
		    (struct seat){ team, team && team->master == tracker, .depth = depth });
	if (team)
		vector_push(&team->members, tracker);
	if (!team || !team->is_outermost)
		return;
	tracker->track->teamwork.master = team->master->id;
	tracker->track->teamwork.regions++;
}

static void fork_team(struct tracker *tracker, const struct event *event)
{
	struct team *team = find_team(tracker, event->object);

	if (team)
		dissolve(team, event->ticks);
	size_t depth = tracker->stack.count;
	tracker_open(tracker, event->node, REGION_MANAGEMENT, event->ticks);
	team = allocate(1, sizeof *team);
	*team = (struct team){ event->object, tracker,
			       .is_outermost =
				       !tracker->seats.count && !tracker->track->teamwork.is_worker,
			       .region = event->node, .fork = present_moment(tracker) };
	*map_slot(&tracker->siblings->teams, 0, event->object) = (uintptr_t)team;
	if (team->is_outermost)
		note_stretch(tracker, event->node, tracker->serial_since, 0);
	take_seat(tracker, team, depth);
}

/* Other tools begin a worker's record with its first region, but its time runs from the fork. */
static void begin_at_fork(struct tracker *tracker, const struct team *team)
{
	if (!tracker->sampled && !tracker->track->timeline.count && team->fork.ticks < tracker->now)
		tracker->track->begin = tracker->now = tracker->drawn = team->fork.ticks;
}

/* Joins that are not in the trace have passed by now. */
static void leave_former_teams(struct tracker *tracker, uint64_t ticks, bool all)
{
	while (tracker->seats.count && (all || innermost_seat(tracker)->has_ended))
		leave_seat(tracker, ticks);
	end_idleness(tracker, ticks);
}

static void join_as_worker(struct tracker *tracker, struct team *team, const struct event *event)
{
	uint64_t called = team ? team->fork.ticks : event->ticks;

	if (team)
		begin_at_fork(tracker, team);
	leave_former_teams(tracker, called, false);
	take_seat(tracker, team, tracker->stack.count);
	tracker_open(tracker, event->node, REGION_MANAGEMENT, called);
	tracker->track->teamwork.is_worker = true;
	if (team)
		note_dependency(tracker, WAIT_START, ROOT_NODE, team->fork, 0, 0);
}

static void begin_body(struct tracker *tracker, const struct event *event)
{
	struct team *team = find_team(tracker, event->object);

	if (!event->object) {
		leave_former_teams(tracker, event->ticks, true);
		tracker->serial_since = UINT64_MAX;
		return;
	}
	if (!team || team_of(tracker) != team || innermost_seat(tracker)->has_begun)
		join_as_worker(tracker, team, event);
	struct seat *seat = innermost_seat(tracker);
	if (tracker->sampled)
		tracker->track->usages.items[innermost(tracker)->usage].visits++;
	end_management(tracker, seat->depth, event->ticks, true);
	tracker_run_inside(tracker, event->node);
	seat->has_begun = true;
	if (team)
		seat->attendance.since = team->first_begin = team->first_begin ?: tracker->now;
}

static void end_body(struct tracker *tracker, const struct event *event)
{
	struct seat *seat = innermost_seat(tracker);
	bool has_barrier = event->role == CALL_IMPLICIT_BARRIER;

	if (!seat || seat->has_ended)
		return;
	tracker_unwind(tracker, seat->depth, event->ticks);
	struct open_region *rest =
		tracker_open(tracker, event->node,
			     has_barrier ? CALL_IMPLICIT_BARRIER : REGION_MANAGEMENT, event->ticks);
	tracker->track->usages.items[rest->usage].visits += has_barrier;
	seat->has_begun = seat->has_ended = true;
	teams_begin_idling(tracker);
	if (seat->team)
		return;
	bool is_master = seat->is_master;
	leave_seat(tracker, event->ticks);
	if (!is_master)
		begin_idleness(tracker);
}

static void join_team(struct tracker *tracker, const struct event *event)
{
	struct seat *seat = innermost_seat(tracker);

	if (seat && seat->is_master && seat->team)
		dissolve(seat->team, event->ticks);
	else if (seat && seat->is_master)
		leave_seat(tracker, event->ticks);
}

void teams_take(struct tracker *tracker, const struct event *event)
{
	static void (*const takers[])(struct tracker *, const struct event *) = {
		[EVENT_FORK] = fork_team,	 [EVENT_TEAM_BEGIN] = begin_body,
		[EVENT_TEAM_END] = end_body,	 [EVENT_JOIN] = join_team,
		[EVENT_TASK_BEGIN] = begin_task, [EVENT_TASK_END] = end_task,
	};

	takers[event->kind](tracker, event);
}

void teams_finish(struct tracker *tracker)
{
	if (tracker->track->teamwork.width && !tracker->seats.count)
		note_stretch(tracker, ROOT_NODE, tracker->serial_since, 0);
	vector_release(&tracker->seats);
}

void teams_release(struct siblings *siblings)
{
	for (size_t i = 0; i < siblings->teams.capacity; i++)
		if (siblings->teams.entries[i].first != MAP_VACANT)
			team_free((struct team *)siblings->teams.entries[i].value);
	map_release(&siblings->teams);
}
