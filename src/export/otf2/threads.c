/* Teams, tasks, locks and the lives of threads, as other tools expect them. */
#include "export/otf2/events.h"

/* Locations are written in order, so one that is a member already is the last. */
static OTF2_CommRef join_team(struct recorder *recorder, node_id region)
{
	struct archive *archive = recorder->archive;
	uint32_t index = number_of(&recorder->team_ids, recorder->rank, region);

	vector_extend(&archive->teams, index + 1);
	struct team *team = &archive->teams.items[index];
	team->region = region;
	if (!team->members.count ||
	    team->members.items[team->members.count - 1] != recorder->location)
		vector_push(&team->members, recorder->location);
	return archive->trace->groups.count + index;
}

/* An unsampled trace enters the regions of teams and tasks by events of their own. */
static void open_body(struct recorder *recorder, const struct event *event)
{
	if (recorder->archive->trace->sampled)
		record_enter(recorder, event);
	else
		record_as_parameter(recorder, event);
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
	vector_push(&recorder->teams, (struct open_team){ innermost_team(recorder).communicator,
							  ++recorder->task_count });
	switch_task(recorder, event);
	open_body(recorder, event);
}

static void end_team_or_task(struct recorder *recorder, const struct event *event)
{
	struct open_team team = innermost_team(recorder);

	close_body(recorder, event);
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

static void echo_life(struct recorder *recorder, const struct event *event, uint32_t thread)
{
	OTF2_CommRef created = join_team(recorder, ROOT_NODE);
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

/* Only contended locks are recorded, so their acquisitions have no order. */
static void echo_handover(struct recorder *recorder, const struct event *event)
{
	bool is_life = event->role == HANDOVER_THREAD_START || event->role == HANDOVER_THREAD_END;
	bool is_openmp = event->role == HANDOVER_CRITICAL || event->role == HANDOVER_OPENMP_LOCK ||
			 event->role == HANDOVER_ORDERED;

	if (!is_life && !is_openmp && event->role != HANDOVER_MUTEX)
		return;
	uint32_t object = number_of(&recorder->lock_ids, recorder->rank, event->object);
	OTF2_Paradigm model = is_openmp ? OTF2_PARADIGM_OPENMP : OTF2_PARADIGM_PTHREAD;
	if (is_life)
		echo_life(recorder, event, object);
	else if (event->kind == EVENT_SIGNAL)
		RECORD(ThreadReleaseLock, model, object, OTF2_UNDEFINED_UINT32);
	else
		RECORD(ThreadAcquireLock, model, object, OTF2_UNDEFINED_UINT32);
}

void record_threading(struct recorder *recorder, const struct event *event)
{
	switch (event->kind) {
	case EVENT_TEAM_BEGIN:
		vector_push(&recorder->teams,
			    (struct open_team){ join_team(recorder, event->node) });
		RECORD(ThreadTeamBegin, innermost_team(recorder).communicator);
		open_body(recorder, event);
		return;
	case EVENT_TASK_BEGIN:
		begin_task(recorder, event);
		return;
	case EVENT_TEAM_END:
	case EVENT_TASK_END:
		end_team_or_task(recorder, event);
		return;
	case EVENT_FORK:
		RECORD(ThreadFork, OTF2_PARADIGM_OPENMP, OTF2_UNDEFINED_UINT32);
		break;
	case EVENT_JOIN:
		RECORD(ThreadJoin, OTF2_PARADIGM_OPENMP);
		break;
	default:
		echo_handover(recorder, event);
	}
	record_as_parameter(recorder, event);
}
