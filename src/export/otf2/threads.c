/* Teams, tasks, locks and the lives of threads, as other tools expect them. */
#include "export/otf2/events.h"

/* Locations are written in order, so one that is a member already is the last. */
static OTF2_CommRef join_created_threads(struct recorder *recorder)
{
	struct archive *archive = recorder->archive;
	uint64_t *id = map_slot(&recorder->created_ids, recorder->rank, 0);

	if (!*id) {
		vector_push(&archive->teams, (struct team){ 0 });
		*id = archive->teams.count;
	}
	struct team *team = &archive->teams.items[*id - 1];
	if (!team->members.count ||
	    team->members.items[team->members.count - 1] != recorder->location)
		vector_push(&team->members, recorder->location);
	return archive->trace->groups.count + *id - 1;
}

/* An unsampled trace enters the regions of teams and tasks by events of their own. */
static void open_body(struct recorder *recorder, const struct event *event, OTF2_RegionRole role)
{
	if (!recorder->archive->trace->sampled) {
		record_as_parameter(recorder, event);
		return;
	}
	note_construct(recorder, event->node, role);
	record_enter(recorder, event);
}

static void close_body(struct recorder *recorder, const struct event *event)
{
	if (recorder->archive->trace->sampled)
		record_leave(recorder, event);
	else
		record_as_parameter(recorder, event);
}

static struct open_team innermost_team(const struct recorder *recorder)
{
	return recorder->teams.count ? recorder->teams.items[recorder->teams.count - 1]
				     : (struct open_team){ OTF2_UNDEFINED_COMM };
}

static void switch_task(struct recorder *recorder, const struct event *event)
{
	struct open_team team = innermost_team(recorder);

	if (team.communicator != OTF2_UNDEFINED_COMM)
		RECORD(ThreadTaskSwitch, team.communicator, 0, team.task);
}

/* Who made a task is not known, so all count as the master's. */
static void begin_task(struct recorder *recorder, const struct event *event)
{
	vector_push(&recorder->teams,
		    (struct open_team){ innermost_team(recorder).communicator,
					++recorder->task_count, recorder->entered.count });
	switch_task(recorder, event);
	open_body(recorder, event, OTF2_REGION_ROLE_TASK);
}

/* Once its regions are left. */
static void end_team_or_task(struct recorder *recorder, const struct event *event)
{
	struct open_team team = innermost_team(recorder);

	recorder->teams.count -= recorder->teams.count > 0;
	if (team.communicator == OTF2_UNDEFINED_COMM)
		return;
	if (!team.task) {
		RECORD(ThreadTeamEnd, team.communicator);
		return;
	}
	RECORD(ThreadTaskComplete, team.communicator, 0, team.task);
	switch_task(recorder, event);
}

/* Where no event says that the innermost team or task ends. */
static void echo_end(struct recorder *recorder, uint64_t ticks)
{
	struct event event = { recorder->now = MAX(ticks, recorder->now) };

	while (recorder->archive->trace->sampled &&
	       recorder->entered.count > innermost_team(recorder).depth)
		echo_leave(recorder, &event);
	end_team_or_task(recorder, &event);
}

/* A worker leaves one tick early, or a reader might take the join first. */
void end_joined_team(struct recorder *recorder, uint64_t ticks)
{
	struct open_team team = innermost_team(recorder);

	if (team.is_closing && !team.is_master && team.join_ticks < ticks)
		echo_end(recorder, team.join_ticks - (team.join_ticks > 0));
}

void end_all_teams(struct recorder *recorder, uint64_t ticks)
{
	while (recorder->teams.count)
		echo_end(recorder, ticks);
}

/* A worker is in no other team. Without a rendezvous, the thread only leaves those it is in. */
static void begin_team(struct recorder *recorder, const struct event *event,
		       const struct rendezvous *rendezvous)
{
	bool is_master = rendezvous && rendezvous->team.master == recorder->location;

	if (!is_master)
		end_all_teams(recorder, event->ticks);
	if (!rendezvous) {
		record_as_parameter(recorder, event);
		return;
	}
	vector_push(&recorder->teams,
		    (struct open_team){ rendezvous->team.communicator, 0, recorder->entered.count,
					is_master, .join_ticks = rendezvous->team.join_ticks });
	RECORD(ThreadTeamBegin, rendezvous->team.communicator);
	open_body(recorder, event, OTF2_REGION_ROLE_PARALLEL);
}

/* Other tools expect the closing barrier as a region inside the team's. */
static void end_body(struct recorder *recorder, const struct event *event)
{
	if (!recorder->teams.count) {
		record_as_parameter(recorder, event);
	} else if (event->kind == EVENT_TEAM_END && event->role == CALL_IMPLICIT_BARRIER) {
		recorder->teams.items[recorder->teams.count - 1].is_closing = true;
		record_enter(recorder, event);
	} else {
		close_body(recorder, event);
		end_team_or_task(recorder, event);
	}
}

static void echo_life(struct recorder *recorder, const struct event *event, uint32_t thread)
{
	OTF2_CommRef created = join_created_threads(recorder);
	bool signals = event->kind == EVENT_SIGNAL;

	if (event->role == HANDOVER_THREAD_START && signals)
		RECORD(ThreadCreate, created, thread);
	else if (event->role == HANDOVER_THREAD_START)
		RECORD(ThreadBegin, created, thread);
	else if (signals)
		RECORD(ThreadEnd, created, thread);
	else
		RECORD(ThreadWait, created, thread);
}

/* A lock's kind shows in the region that takes or releases it. */
static void echo_lock(struct recorder *recorder, const struct event *event, uint32_t order)
{
	uint32_t lock = number_of(&recorder->lock_ids, recorder->rank, event->object);
	OTF2_Paradigm model =
		event->role == HANDOVER_MUTEX ? OTF2_PARADIGM_PTHREAD : OTF2_PARADIGM_OPENMP;
	const node_path *entered = &recorder->entered;
	bool needs_call = event->kind == EVENT_SIGNAL && event->node &&
			  recorder->archive->trace->sampled &&
			  (!entered->count || entered->items[entered->count - 1] != event->node);

	if (event->role == HANDOVER_CRITICAL)
		note_construct(recorder, event->node, OTF2_REGION_ROLE_CRITICAL);
	if (event->role == HANDOVER_ORDERED)
		note_construct(recorder, event->node, OTF2_REGION_ROLE_ORDERED);
	if (needs_call)
		echo_enter(recorder, event);
	if (event->kind == EVENT_SIGNAL)
		RECORD(ThreadReleaseLock, model, lock, order);
	else
		RECORD(ThreadAcquireLock, model, lock, order);
	if (needs_call)
		echo_leave(recorder, event);
}

/* Which task a signal made is not known, so it has a number that no thread switches to. */
static void echo_handover(struct recorder *recorder, const struct event *event)
{
	OTF2_CommRef team = innermost_team(recorder).communicator;

	if (event->role == HANDOVER_THREAD_START || event->role == HANDOVER_THREAD_END)
		echo_life(recorder, event,
			  number_of(&recorder->lock_ids, recorder->rank, event->object));
	else if (event->role == HANDOVER_TASK_READY && event->kind == EVENT_SIGNAL &&
		 team != OTF2_UNDEFINED_COMM)
		RECORD(ThreadTaskCreate, team, 0, ++recorder->task_count);
}

void record_threading(struct recorder *recorder, const struct event *event)
{
	const struct rendezvous *rendezvous = rendezvous_next(
		&recorder->rendezvous, recorder->archive, recorder->location, event);

	switch (event->kind) {
	case EVENT_TEAM_BEGIN:
		begin_team(recorder, event, rendezvous);
		return;
	case EVENT_TASK_BEGIN:
		begin_task(recorder, event);
		return;
	case EVENT_TEAM_END:
	case EVENT_TASK_END:
		end_body(recorder, event);
		return;
	case EVENT_FORK:
		RECORD(ThreadFork, OTF2_PARADIGM_OPENMP,
		       rendezvous ? rendezvous->team.size : OTF2_UNDEFINED_UINT32);
		break;
	case EVENT_JOIN:
		if (innermost_team(recorder).is_closing)
			echo_end(recorder, event->ticks);
		RECORD(ThreadJoin, OTF2_PARADIGM_OPENMP);
		break;
	default:
		if (rendezvous)
			echo_lock(recorder, event, rendezvous->order);
		else
			echo_handover(recorder, event);
	}
	record_as_parameter(recorder, event);
}
