/* The events of threads: teams, tasks, locks, and the start and end of POSIX threads. */
#include <string.h>

#include "import/otf2/transcoder.h"

/* An event may have waited for its node, but the tape's time cannot run back. */
static void write_at(struct transcoder *transcoder, uint64_t ticks, struct event event)
{
	event.ticks = MAX(ticks, transcoder->writer.history.ticks);
	tape_event(&transcoder->writer, &event);
}

static void log_fork(struct team *team, place_id place)
{
	struct team_run *last = team->runs.count ? &team->runs.items[team->runs.count - 1] : NULL;

	if (last && last->place == place)
		last->until++;
	else
		vector_push(&team->runs, (struct team_run){ place, last ? last->until + 1 : 1 });
}

/* A master has a lower id than its workers, so it has been read. */
static void follow_fork(struct team *team, place_id *base)
{
	if (team->worker_run == team->runs.count)
		return;
	const struct team_run *run = &team->runs.items[team->worker_run];
	*base = run->place;
	team->worker_run += ++team->worker_instances == run->until;
}

static struct team *team_of(struct transcoder *transcoder, OTF2_CommRef communicator)
{
	uint64_t *index = map_slot(&transcoder->team_indices, communicator, 0);

	if (!*index) {
		vector_push(&transcoder->teams, (struct team){ 0 });
		*index = transcoder->teams.count;
	}
	return &transcoder->teams.items[*index - 1];
}

static OTF2_CallbackCode on_fork(EVENT_PARAMETERS, OTF2_Paradigm model UNUSED, uint32_t size UNUSED)
{
	struct transcoder *transcoder = transcoder_at(context, time);

	transcoder->opening = (struct opening){ .forked = true, .ticks = transcoder->now };
	return OTF2_CALLBACK_SUCCESS;
}

/* A worker's call paths continue its master's at the fork. A team of one may nest in itself. */
static OTF2_CallbackCode on_team_begin(EVENT_PARAMETERS, OTF2_CommRef communicator)
{
	struct transcoder *transcoder = transcoder_at(context, time);
	struct team *team = team_of(transcoder, communicator);

	if (transcoder->opening.forked)
		log_fork(team, current_place(transcoder));
	else
		follow_fork(team, &transcoder->base);
	transcoder->opening.team = map_pair(++team->depth, communicator);
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_team_end(EVENT_PARAMETERS, OTF2_CommRef communicator)
{
	struct team *team = team_of(transcoder_at(context, time), communicator);

	team->depth -= team->depth > 0;
	return OTF2_CALLBACK_SUCCESS;
}

/* A team that entered no region has not been told of. */
static OTF2_CallbackCode on_join(EVENT_PARAMETERS, OTF2_Paradigm model UNUSED)
{
	struct transcoder *transcoder = transcoder_at(context, time);

	if (!transcoder->opening.forked)
		write_at(transcoder, transcoder->now, (struct event){ .kind = EVENT_JOIN });
	transcoder->opening = (struct opening){ 0 };
	return OTF2_CALLBACK_SUCCESS;
}

/* Below the call that runs it stands a leaf with the task's name, which takes the switching. */
static void open_task(struct transcoder *transcoder, place_id place, OTF2_RegionRef region)
{
	if (!transcoder->shared->trace->sampled)
		place = places_child(&transcoder->places, current_place(transcoder),
				     PLACE_TASK_STUB, region);
	write_at(transcoder, transcoder->opening.ticks,
		 (struct event){ .kind = EVENT_TASK_BEGIN,
				 .role = transcoder->shared->trace->sampled,
				 .node = place });
	vector_push(&transcoder->tasks,
		    (struct open_task){ transcoder->opening.task, transcoder->stack.count });
}

bool open_team_or_task(struct transcoder *transcoder, place_id place, OTF2_RegionRef region)
{
	struct opening opening = transcoder->opening;
	struct event event = { .kind = EVENT_FORK, .node = place, .object = opening.team };

	if (opening.task.generation)
		open_task(transcoder, place, region);
	transcoder->opening = (struct opening){ 0 };
	if (!opening.team)
		return false;
	if (opening.forked)
		write_at(transcoder, opening.ticks, event);
	event.kind = EVENT_TEAM_BEGIN;
	write_at(transcoder, transcoder->now, event);
	return true;
}

void close_team(struct transcoder *transcoder, place_id region)
{
	write_at(transcoder, transcoder->now,
		 (struct event){ .kind = EVENT_TEAM_END, .node = region });
}

static void close_tasks(struct transcoder *transcoder, size_t kept)
{
	while (transcoder->tasks.count > kept) {
		close_regions(transcoder, transcoder->tasks.items[--transcoder->tasks.count].depth);
		write_at(transcoder, transcoder->now, (struct event){ .kind = EVENT_TASK_END });
	}
}

/* How many open tasks there are up to this one, or its team's implicit one. -1 if it is new. */
static ptrdiff_t find_task(const struct transcoder *transcoder, struct task_id id)
{
	size_t count = transcoder->tasks.count;

	while (count && transcoder->tasks.items[count - 1].id.team == id.team &&
	       memcmp(&transcoder->tasks.items[count - 1].id, &id, sizeof id) != 0)
		count--;
	if (id.generation && (!count || transcoder->tasks.items[count - 1].id.team != id.team))
		return -1;
	return count;
}

static OTF2_CallbackCode on_task_switch(EVENT_PARAMETERS, OTF2_CommRef team, uint32_t creator,
					uint32_t generation)
{
	struct transcoder *transcoder = transcoder_at(context, time);
	struct task_id id = { team, creator, generation };
	ptrdiff_t count = find_task(transcoder, id);

	transcoder->opening = (struct opening){ 0 };
	if (count < 0)
		transcoder->opening = (struct opening){ .task = id, .ticks = transcoder->now };
	else
		close_tasks(transcoder, count);
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_task_complete(EVENT_PARAMETERS, OTF2_CommRef team, uint32_t creator,
					  uint32_t generation)
{
	struct transcoder *transcoder = transcoder_at(context, time);
	ptrdiff_t count = find_task(transcoder, (struct task_id){ team, creator, generation });

	if (generation && count > 0)
		close_tasks(transcoder, count - 1);
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode hand_over(struct transcoder *transcoder, enum event_kind kind,
				   enum handover_kind role, uint64_t object)
{
	write_at(transcoder, transcoder->now,
		 (struct event){ .kind = kind,
				 .role = role,
				 .node = current_place(transcoder),
				 .object = object });
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_task_create(EVENT_PARAMETERS, OTF2_CommRef team UNUSED,
					uint32_t creator UNUSED, uint32_t generation UNUSED)
{
	return hand_over(transcoder_at(context, time), EVENT_SIGNAL, HANDOVER_TASK_READY, 0);
}

/* A wait for a condition shows only as the release of its mutex and taking it again. */
static enum handover_kind lock_role(const struct transcoder *transcoder, OTF2_Paradigm model)
{
	const struct definitions *all = transcoder->shared->definitions;
	size_t depth = transcoder->stack.count;
	const struct region_definition *region =
		depth ? definition(&all->regions, transcoder->stack.items[depth - 1].reference)
		      : NULL;

	if (model != OTF2_PARADIGM_OPENMP)
		return region && strstr(definitions_text(all, region->name), "_cond_")
			       ? HANDOVER_CONDITION
			       : HANDOVER_MUTEX;
	if (region && region->role == OTF2_REGION_ROLE_ORDERED)
		return HANDOVER_ORDERED;
	return region && region->role == OTF2_REGION_ROLE_CRITICAL ? HANDOVER_CRITICAL
								   : HANDOVER_OPENMP_LOCK;
}

static OTF2_CallbackCode on_acquire(EVENT_PARAMETERS, OTF2_Paradigm model, uint32_t lock,
				    uint32_t order UNUSED)
{
	enum handover_kind role = lock_role(context, model);

	hand_over(transcoder_at(context, time), EVENT_AWAIT, role, lock + UINT64_C(1));
	if (role == HANDOVER_CRITICAL || role == HANDOVER_ORDERED)
		begin_guarded_code(context);
	return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_release(EVENT_PARAMETERS, OTF2_Paradigm model, uint32_t lock,
				    uint32_t order UNUSED)
{
	enum handover_kind role = lock_role(context, model);

	return hand_over(transcoder_at(context, time), EVENT_SIGNAL,
			 role == HANDOVER_CONDITION ? HANDOVER_MUTEX : role, lock + UINT64_C(1));
}

static OTF2_CallbackCode on_thread_create(EVENT_PARAMETERS, OTF2_CommRef group, uint64_t sequence)
{
	return hand_over(transcoder_at(context, time), EVENT_SIGNAL, HANDOVER_THREAD_START,
			 hash_mix(group + 1, sequence));
}

static OTF2_CallbackCode on_thread_begin(EVENT_PARAMETERS, OTF2_CommRef group, uint64_t sequence)
{
	struct transcoder *transcoder = transcoder_at(context, time);

	transcoder->base = places_child(&transcoder->places, transcoder->places.program,
					PLACE_MARKER, MARKER_THREADS);
	return hand_over(transcoder, EVENT_AWAIT, HANDOVER_THREAD_START,
			 hash_mix(group + 1, sequence));
}

static OTF2_CallbackCode on_thread_end(EVENT_PARAMETERS, OTF2_CommRef group, uint64_t sequence)
{
	return hand_over(transcoder_at(context, time), EVENT_SIGNAL, HANDOVER_THREAD_END,
			 hash_mix(group + 1, sequence));
}

static OTF2_CallbackCode on_thread_wait(EVENT_PARAMETERS, OTF2_CommRef group, uint64_t sequence)
{
	return hand_over(transcoder_at(context, time), EVENT_AWAIT, HANDOVER_THREAD_END,
			 hash_mix(group + 1, sequence));
}

/* It says nothing of who is in the team. */
static OTF2_CallbackCode on_old_fork(EVENT_PARAMETERS, uint32_t size UNUSED)
{
	note_flaw(transcoder_at(context, time), FLAW_OLD_THREADS);
	return OTF2_CALLBACK_SUCCESS;
}

void handle_threads(OTF2_EvtReaderCallbacks *callbacks)
{
	HANDLE(OmpFork, on_old_fork);
	HANDLE(ThreadFork, on_fork);
	HANDLE(ThreadTeamBegin, on_team_begin);
	HANDLE(ThreadTeamEnd, on_team_end);
	HANDLE(ThreadJoin, on_join);
	HANDLE(ThreadTaskCreate, on_task_create);
	HANDLE(ThreadTaskSwitch, on_task_switch);
	HANDLE(ThreadTaskComplete, on_task_complete);
	HANDLE(ThreadAcquireLock, on_acquire);
	HANDLE(ThreadReleaseLock, on_release);
	HANDLE(ThreadCreate, on_thread_create);
	HANDLE(ThreadBegin, on_thread_begin);
	HANDLE(ThreadEnd, on_thread_end);
	HANDLE(ThreadWait, on_thread_wait);
}
