#include "runtime/omp/ompt_callbacks.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/core/scope.h"
#include "runtime/omp/ompt.h"

struct code_range {
	uintptr_t start, size;
};

static const struct omp_runtime *reporter;
static ompt_get_task_info *get_task_info;
static struct code_range lock_test, nest_lock_test;

/*
 * The runtime opens a further region for each team of a league, and calls the body from that. So
 * the league that a thread has just entered waits here, and stands for the next region that it
 * opens.
 */
static __thread struct team *entered_league __attribute__((tls_model("initial-exec")));

static struct construct announced_or(const void *return_address, bool is_region)
{
	if (announced.construct.code && announced.is_region == is_region)
		return announced.construct;
	return (struct construct){ return_address ? (uintptr_t)return_address - 1 : 0 };
}

/* The runtime notes there the frame from which it calls the body, and clears that afterwards. */
static void find_stack_end(struct span *span)
{
	struct ompt_frame *frame = NULL;

	span->stack_end = announced.stack_end;
	announced = (struct announcement){ 0 };
	if (!span->stack_end && get_task_info(0, NULL, NULL, &frame, NULL, NULL) && frame)
		span->stack_end_slot = &frame->exit_frame;
}

/* The region of a team in a league may overwrite that note for good. */
static void keep_stack_end_of_league(struct span *span)
{
	if (span->kind == SPAN_TEAM && span->stack_end_slot &&
	    strcmp(span->root->name.text, LEAGUE_PLACE) == 0)
		span->stack_end = *take(&span->stack_end_slot);
}

/* LLVM keeps a team of its own for `target nowait`, which sleeps in a barrier for the whole run. */
static struct team *fork_unless_own(struct thread *thread, struct construct construct)
{
	if (!span_construct(thread->span) && runtime_holds(reporter, (void *)construct.code)) {
		thread->is_helper = true;
		return NULL;
	}

	struct team *team = malloc(sizeof *team);
	keep_stack_end_of_league(thread->span);
	if (team && !team_fork(thread, construct, team))
		free(take(&team));
	return team;
}

static void on_parallel_begin(union ompt_data *task UNUSED, const struct ompt_frame *frame UNUSED,
			      union ompt_data *parallel, unsigned size UNUSED, int flags,
			      const void *return_address)
{
	CLAIMED thread = entered_league ? NULL : claim_outside_waits();
	struct construct construct = announced_or(return_address, true);

	if (flags & OMPT_PARALLEL_LEAGUE)
		construct.place = LEAGUE_PLACE;
	struct team *team = parallel->pointer =
		thread && construct.code ? fork_unless_own(thread, construct) : NULL;
	if (flags & OMPT_PARALLEL_LEAGUE)
		entered_league = team;
	else if (team)
		thread->span->task = team;
}

static void on_parallel_end(union ompt_data *parallel, union ompt_data *task UNUSED,
			    int flags UNUSED, const void *return_address UNUSED)
{
	CLAIMED thread = thread_claim();

	entered_league = NULL;
	if (!thread || !thread->span->is_master || !parallel->pointer)
		return;
	team_end(thread);
	team_join(thread);
	free(take(&parallel->pointer));
}

/* In a team of a league, LLVM may run GCC's region with the data of the region around it. */
static struct team *team_of(struct thread *thread, union ompt_data *parallel)
{
	const void *just_forked = thread->span->is_master ? take(&thread->span->task) : NULL;

	if (parallel && !parallel->pointer)
		parallel->pointer = (void *)just_forked;
	return parallel ? parallel->pointer : NULL;
}

/* A worker hears of the end only when its next region begins. By then team_end() does nothing. */
static void on_implicit_task(int endpoint, union ompt_data *parallel, union ompt_data *task,
			     unsigned size UNUSED, unsigned index UNUSED, int flags)
{
	CLAIMED thread = thread_claim();

	if (!thread)
		return;
	if (endpoint != OMPT_SCOPE_BEGIN) {
		if (task && task->value)
			team_end(thread);
		return;
	}

	struct team *team = team_of(thread, parallel);
	task->value = 0;
	if (flags & OMPT_TASK_INITIAL) {
		entered_league = entered_league ?: team;
	} else if (entered_league || team) {
		task->value = 1;
		find_stack_end(team_begin(thread, take(&entered_league) ?: team));
	}
	if (!task->value && !entered_league)
		team_begin_unrecorded(thread);
}

static void on_task_create(union ompt_data *parent UNUSED, const struct ompt_frame *frame UNUSED,
			   union ompt_data *task, int flags, int has_dependences UNUSED,
			   const void *return_address)
{
	CLAIMED thread = claim_outside_waits();

	task->value = 0;
	if (!thread)
		return;
	/* A wait for dependences comes as a task. */
	if (flags & OMPT_TASK_TASKWAIT) {
		team_wait_begin(thread, OMP_TASKWAIT);
	} else if (flags & OMPT_TASK_EXPLICIT) {
		struct task_origin origin =
			task_create(thread, announced_or(return_address, false));
		memcpy(task, &origin, sizeof origin);
	}
}

/* An untied task may end in another thread's part, and then this thread is not told. */
static void end_silent_tasks(struct thread *thread, const union ompt_data *running)
{
	while (is_task(thread->span) && thread->span->task != running &&
	       thread->span->suspended_task == running)
		task_end(thread);
}

static void end_wait(struct thread *thread, const union ompt_data *running)
{
	end_silent_tasks(thread, running);
	if (!thread->span->witness)
		team_wait_end(thread);
}

static void switch_tasks(struct thread *thread, const union ompt_data *prior, union ompt_data *next)
{
	struct task_origin origin;

	/* A part of an untied task has ended. */
	if (thread->span->task == prior && thread->span->suspended_task == next) {
		task_end(thread);
		return;
	}
	end_silent_tasks(thread, prior);
	memcpy(&origin, next, sizeof origin);
	if (!origin.parent || !origin.root)
		return;

	struct announcement interrupted = announced;
	struct span *span = task_begin(thread, origin);
	origin.has_begun = true;
	memcpy(next, &origin, sizeof origin);
	span->task = next;
	span->suspended_task = prior;
	span->announced_code = interrupted.construct.code;
	span->announced_place = interrupted.construct.place;
	find_stack_end(span);
	/* A task of a task loop may make further ones, which nothing announces. */
	announced.construct.code = span->root->construct;
}

static void on_task_schedule(union ompt_data *prior, enum ompt_task_status status,
			     union ompt_data *next)
{
	CLAIMED thread = thread_claim();

	if (!thread)
		return;
	if ((status == OMPT_TASK_SWITCH || status == OMPT_TASK_YIELD) && next) {
		switch_tasks(thread, prior, next);
	} else if (status == OMPT_TASKWAIT_COMPLETE) {
		end_wait(thread, NULL);
	} else if (status <= OMPT_TASK_DETACH && thread->span->task == prior) {
		announced.construct = (struct construct){ thread->span->announced_code,
							  thread->span->announced_place };
		task_end(thread);
	}
}

static enum omp_frame frame_of_sync(enum ompt_sync_region kind)
{
	switch (kind) {
	case OMPT_SYNC_BARRIER:
	case OMPT_SYNC_BARRIER_EXPLICIT:
		return OMP_BARRIER;
	case OMPT_SYNC_TASKWAIT:
		return OMP_TASKWAIT;
	case OMPT_SYNC_TASKGROUP:
		return OMP_TASKGROUP;
	default:
		return OMP_IMPLICIT_BARRIER;
	}
}

/* Older runtimes have one kind for all implicit barriers. */
static bool closes_region(const struct span *span, enum ompt_sync_region kind)
{
	return span->kind == SPAN_TEAM && (kind == OMPT_SYNC_BARRIER_OF_PARALLEL ||
					   (frame_of_sync(kind) == OMP_IMPLICIT_BARRIER &&
					    span->stack_end_slot && !*span->stack_end_slot));
}

static void on_sync_wait(enum ompt_sync_region kind, int endpoint, union ompt_data *parallel UNUSED,
			 union ompt_data *task, const void *return_address UNUSED)
{
	CLAIMED thread = kind == OMPT_SYNC_BARRIER_OF_TEAMS ? NULL : thread_claim();

	if (!thread)
		return;
	if (endpoint != OMPT_SCOPE_BEGIN)
		end_wait(thread, task);
	else if (closes_region(thread->span, kind))
		team_end(thread);
	else if (!thread->span->wait_path)
		team_wait_begin(thread, frame_of_sync(kind));
}

static enum omp_frame frame_of_lock(enum ompt_mutex kind)
{
	switch (kind) {
	case OMPT_MUTEX_NEST_LOCK:
	case OMPT_MUTEX_TEST_NEST_LOCK:
		return OMP_NEST_LOCK;
	case OMPT_MUTEX_CRITICAL:
		return OMP_CRITICAL;
	case OMPT_MUTEX_ATOMIC:
		return OMP_ATOMIC;
	case OMPT_MUTEX_ORDERED:
		return OMP_ORDERED;
	default:
		return OMP_LOCK;
	}
}

static void find_lock_test(struct code_range *range, void *runtime, const char *name)
{
	void *function = scope_find(runtime, name);
	const ElfW(Sym) *symbol = NULL;
	Dl_info module;

	if (function && dladdr1(function, &module, (void **)&symbol, RTLD_DL_SYMENT) && symbol)
		*range = (struct code_range){ (uintptr_t)function, symbol->st_size };
}

/* Older versions of LLVM report a test like a wait, one that never ends if the test fails. */
static bool only_tries(enum ompt_mutex kind, uintptr_t caller)
{
	return kind == OMPT_MUTEX_TEST_LOCK || kind == OMPT_MUTEX_TEST_NEST_LOCK ||
	       caller - lock_test.start < lock_test.size ||
	       caller - nest_lock_test.start < nest_lock_test.size;
}

static void on_mutex_acquire(enum ompt_mutex kind, unsigned hint UNUSED, unsigned variety UNUSED,
			     uint64_t lock, const void *return_address UNUSED)
{
	if (!only_tries(kind, (uintptr_t)__builtin_return_address(0)))
		before_acquiring(frame_of_lock(kind), lock);
}

static void on_mutex_acquired(int kind UNUSED, uint64_t lock, const void *return_address UNUSED)
{
	CLAIMED thread = thread_claim();

	if (thread && thread->span->kind == SPAN_WAIT && thread->span->object == lock)
		lock_wait_end(thread);
}

static void on_mutex_released(enum ompt_mutex kind, uint64_t lock,
			      const void *return_address UNUSED)
{
	CLAIMED thread = claim_outside_waits();

	if (thread)
		lock_release(thread, frame_of_lock(kind) + 1, lock, true);
}

bool ompt_register_host_callbacks(ompt_lookup *lookup)
{
	static const struct {
		enum ompt_event event;
		ompt_function *callback;
	} callbacks[] = {
		{ OMPT_PARALLEL_BEGIN, (ompt_function *)on_parallel_begin },
		{ OMPT_PARALLEL_END, (ompt_function *)on_parallel_end },
		{ OMPT_IMPLICIT_TASK, (ompt_function *)on_implicit_task },
		{ OMPT_TASK_CREATE, (ompt_function *)on_task_create },
		{ OMPT_TASK_SCHEDULE, (ompt_function *)on_task_schedule },
		{ OMPT_SYNC_REGION_WAIT, (ompt_function *)on_sync_wait },
		{ OMPT_MUTEX_ACQUIRE, (ompt_function *)on_mutex_acquire },
		{ OMPT_MUTEX_ACQUIRED, (ompt_function *)on_mutex_acquired },
		{ OMPT_NEST_LOCK, (ompt_function *)on_mutex_acquired }, /* it was held already */
		{ OMPT_MUTEX_RELEASED, (ompt_function *)on_mutex_released },
	};
	ompt_set_callback *set_callback = (ompt_set_callback *)lookup("ompt_set_callback");

	get_task_info = (ompt_get_task_info *)lookup("ompt_get_task_info");
	if (!set_callback || !get_task_info)
		return false;

	reporter = omp_runtime_at(INTERFACE_LLVM, lookup, true);
	void *runtime = scope_open_at(lookup);
	find_lock_test(&lock_test, runtime, "__kmpc_test_lock");
	find_lock_test(&nest_lock_test, runtime, "__kmpc_test_nest_lock");
	for (size_t i = 0; i < COUNT_OF(callbacks); i++)
		set_callback(callbacks[i].event, callbacks[i].callback);
	return true;
}
