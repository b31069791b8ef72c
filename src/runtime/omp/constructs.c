#include "runtime/omp/constructs.h"

#include "runtime/omp/roots.h"
#include "runtime/signal/handler.h"

enum {
	LATELY_TICKS = 200000, /* about a millisecond */
	LONG_TURN_TICKS = 8 * BRIEF_TICKS,
	CLOCK_RACE_TICKS = 16,
	HELD_LOCK_COUNT = 8,
	PARKED_WORKER_COUNT = 2048
};

/* Those that have run tasks in a closing barrier. */
static _Atomic pid_t parked_workers[PARKED_WORKER_COUNT];

const struct path_name omp_frames[OMP_FRAME_COUNT] = {
	[OMP_BARRIER] = { "omp barrier", PATH_TEAM_BARRIER },
	[OMP_IMPLICIT_BARRIER] = { "omp implicit barrier", PATH_IMPLICIT_BARRIER },
	[OMP_TASKWAIT] = { "omp taskwait", PATH_TASKWAIT },
	[OMP_TASKGROUP] = { "omp end taskgroup", PATH_TASKWAIT },
	[OMP_TASK_CREATION] = { "omp task creation", PATH_HANDOVER + HANDOVER_TASK_READY },
	[OMP_IDLE] = { "<idle OpenMP thread>", PATH_IDLE },
	[OMP_CRITICAL] = { "omp critical", PATH_HANDOVER + HANDOVER_CRITICAL },
	[OMP_END_CRITICAL] = { "omp end critical", PATH_HANDOVER + HANDOVER_CRITICAL },
	[OMP_ATOMIC] = { "omp atomic", PATH_HANDOVER + HANDOVER_CRITICAL },
	[OMP_END_ATOMIC] = { "omp end atomic", PATH_HANDOVER + HANDOVER_CRITICAL },
	[OMP_ORDERED] = { "omp ordered", PATH_HANDOVER + HANDOVER_ORDERED },
	[OMP_END_ORDERED] = { "omp end ordered", PATH_HANDOVER + HANDOVER_ORDERED },
	[OMP_COPYPRIVATE] = { "omp copyprivate", PATH_HANDOVER + HANDOVER_ORDERED },
	[OMP_END_COPYPRIVATE] = { "omp end single", PATH_HANDOVER + HANDOVER_ORDERED },
	[OMP_LOCK] = { "omp_set_lock", PATH_HANDOVER + HANDOVER_OPENMP_LOCK },
	[OMP_END_LOCK] = { "omp_unset_lock", PATH_HANDOVER + HANDOVER_OPENMP_LOCK },
	[OMP_NEST_LOCK] = { "omp_set_nest_lock", PATH_HANDOVER + HANDOVER_OPENMP_LOCK },
	[OMP_END_NEST_LOCK] = { "omp_unset_nest_lock", PATH_HANDOVER + HANDOVER_OPENMP_LOCK },
};

static __thread struct {
	uint64_t creation_ticks;	       /* of the latest task */
	uint64_t taken_ticks[HELD_LOCK_COUNT]; /* of locks, by hash */
	uint64_t turn_ticks;		       /* of the latest signal that a long turn caused */
} lately __attribute__((tls_model("initial-exec")));

static uint64_t depth_of(const struct thread *thread)
{
	return thread->span - thread->spans.stack;
}

/* Names the team that the thread's innermost span leads. */
static uint64_t team_id(const struct thread *thread)
{
	return depth_of(thread) << 32 | thread->number;
}

/* Names the running task to its children. A clash only blurs which of them was waited for. */
static uint16_t running_task(const struct thread *thread)
{
	return (uint16_t)(thread->number % 512 * 64 + depth_of(thread) % 63 + 1);
}

void team_fork_again(struct thread *thread, struct team *team)
{
	uint32_t path = path_of_root(thread, team->root, NULL);
	uint64_t ticks = ticks_now();
	wait_prepare(thread, ticks);
	writer_room(thread);

	struct span *span = span_push(thread, SPAN_TEAM, path, 0, ticks);
	span->object = team->id = team_id(thread);
	span->wait_path = path;
	span->is_master = true;
	record(thread, RECORD_FORK, FIELDS(ticks, path, team->id));
}

bool team_fork(struct thread *thread, struct construct construct, struct team *team)
{
	team->root = root_for(thread, construct, PATH_PARALLEL);
	if (team->root)
		team_fork_again(thread, team);
	return team->root;
}

struct span *team_begin(struct thread *thread, const struct team *team)
{
	uint64_t ticks = ticks_now();
	struct span *span = thread->span;

	if (span->wait_path)
		wait_account(thread, ticks);
	else
		wait_prepare(thread, ticks);
	if (!span->is_master || span->object != team->id) {
		uint32_t path = path_of_root(thread, team->root, NULL);
		writer_room(thread);
		thread->span = thread->spans.stack;
		thread->is_helper = false;
		span = span_push(thread, SPAN_TEAM, path, team->id, ticks);
	}
	record(thread, RECORD_TEAM_BEGIN, FIELDS(ticks, span->path, team->id));
	span->root = team->root;
	span->wait_path = 0;
	span->stack_end_slot = NULL;
	thread->spans.last_ticks = ticks;
	return span;
}

void team_begin_unrecorded(struct thread *thread)
{
	uint64_t ticks = ticks_now();

	if (!thread->span->is_closing || thread->span->is_master)
		return;
	wait_account(thread, ticks);
	record(thread, RECORD_TEAM_BEGIN, FIELDS(ticks));
	thread->span = thread->spans.stack;
}

void team_end(struct thread *thread)
{
	struct span *span = thread->span;
	if (span->kind != SPAN_TEAM || span->is_closing)
		return;

	uint64_t ticks = ticks_now();
	uint32_t barrier =
		path_of_root(thread, span_construct(span), &omp_frames[OMP_IMPLICIT_BARRIER]);
	uint32_t wait = span->is_master ? barrier : path_of_name(thread, &omp_frames[OMP_IDLE]);

	wait_prepare(thread, ticks);
	record(thread, RECORD_TEAM_END, FIELDS(ticks, barrier, wait));
	span->is_closing = true;
	thread->latest_path = span->wait_path = wait;
	thread->spans.last_ticks = ticks;
	blocking_note(thread, wait, ticks);
}

void team_join(struct thread *thread)
{
	if (!thread->span->is_master)
		return;

	uint64_t ticks = ticks_now();
	wait_account(thread, ticks);
	record(thread, RECORD_JOIN, FIELDS(ticks));
	thread->spans.last_ticks = ticks;
	thread->span--;
}

struct task_origin task_create(struct thread *thread, struct construct construct)
{
	const struct path_root *root = root_for(thread, construct, PATH_TASK);
	uint64_t ticks = ticks_now();

	/* Of a quick row of tasks, only the first can have kept a thread idle for long. */
	if (unlikely(ticks - MAX(lately.creation_ticks, thread->spans.last_ticks) > BRIEF_TICKS))
		record_signal(thread, &omp_frames[OMP_TASK_CREATION], 0, ticks);
	lately.creation_ticks = ticks;
	thread->latest_path = 0;
	return (struct task_origin){ (uintptr_t)root, running_task(thread) };
}

struct span *task_begin(struct thread *thread, struct task_origin origin)
{
	const struct path_root *root = (const struct path_root *)(uintptr_t)origin.root;
	uint32_t path = path_of_root(thread, root, NULL);
	uint64_t ticks = ticks_now();

	if (thread->span->wait_path)
		wait_account(thread, ticks);
	if (unlikely(thread->writer.fold_count))
		writer_make_room(thread, 0);

	struct span *span = span_push(thread, origin.has_begun ? SPAN_RESUMED_TASK : SPAN_TASK,
				      path, origin.parent, ticks);
	span_defer(thread);
	span->root = root;
	span->stack_end_slot = NULL;
	thread->latest_path = 0;
	return span;
}

void task_end(struct thread *thread)
{
	if (!is_task(thread->span))
		return;

	uint64_t ticks = ticks_now();
	wait_prepare(thread, ticks);
	span_end(thread, ticks, 0, false);
	blocking_note(thread, thread->span->wait_path, ticks);

	_Atomic pid_t *listed = &parked_workers[thread->id % PARKED_WORKER_COUNT];
	if (thread->span->is_closing && !thread->span->is_master && *listed != thread->id)
		*listed = thread->id;
}

/* A worker cannot know that a task was its last, and libgomp leaves it asleep with the sums. */
__attribute__((destructor)) static void collect_last_sums(void)
{
	for (size_t i = 0; i < PARKED_WORKER_COUNT; i++)
		if (parked_workers[i])
			handler_ask_to_write(parked_workers[i]);
	handler_await_writers();
}

bool team_wait_begin(struct thread *thread, enum omp_frame frame)
{
	if (!span_construct(thread->span))
		return false;
	wait_begin(thread, CALL_PATH(thread, &omp_frames[frame]),
		   frame == OMP_TASKWAIT ? running_task(thread) : 0, frame >= OMP_TASKWAIT);
	return true;
}

/* A brief wait for tasks has only gone from one to the next. */
void team_wait_end(struct thread *thread)
{
	wait_end(thread, ticks_now(), BRIEF_TICKS, false);
}

static uint64_t *taken_ticks_of(uint64_t lock)
{
	return &lately.taken_ticks[(meeting_of(lock) - meetings) % HELD_LOCK_COUNT];
}

void lock_wait_begin(struct thread *thread, enum omp_frame frame, uint64_t lock)
{
	wait_begin(thread, CALL_PATH(thread, &omp_frames[frame]), lock, true);
}

void lock_wait_end(struct thread *thread)
{
	const struct span *span = thread->span;
	uint64_t ticks = ticks_now();

	*taken_ticks_of(span->object) = ticks;
	if (unlikely(ticks - span->begin_ticks >= BRIEF_TICKS)) {
		/* The wait ends after this is seen, so a release that missed it is the earlier. */
		atomic_exchange(&meeting_of(span->object)->taken_ticks, ticks);
		ticks = ticks_in_order();
	}
	wait_end(thread, ticks, UNCONTENDED_TICKS, false);
}

/*
 * No runtime says whether a lock has waiters, and counting them would slow the lock down. But a
 * long wait takes a long hold or many short ones, and those have caused long waits before.
 */
void lock_release(struct thread *thread, enum omp_frame frame, uint64_t lock, bool is_done)
{
	uint64_t ticks = ticks_now(), *held_since = taken_ticks_of(lock);
	uint64_t awaited =
		atomic_load_explicit(&meeting_of(lock)->taken_ticks, memory_order_relaxed);
	bool held_long = ticks - *held_since >= BRIEF_TICKS;

	/* A turn at `ordered` is held from the start of a chunk, however brief its sections are. */
	if (unlikely(frame == OMP_END_ORDERED) && ticks - lately.turn_ticks >= LONG_TURN_TICKS) {
		lately.turn_ticks = ticks;
		held_long = true;
	}
	if (likely(!held_long && awaited + LATELY_TICKS < ticks))
		return;
	/* The signal must come before the wait that it ended. */
	if (is_done)
		ticks = (awaited > *held_since ? MIN(awaited, ticks) : ticks) - CLOCK_RACE_TICKS;
	*held_since = ticks;
	(held_long ? record_signal : record_signal_sparingly)(thread, &omp_frames[frame], lock,
							      ticks);
}
